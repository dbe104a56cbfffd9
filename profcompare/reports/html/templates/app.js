// Draws what the page holds. Every number and sentence was made by profcompare; none is made here.

const byId = (id) => document.getElementById(id);
const shared = JSON.parse(byId("shared").textContent);
const rows = [...byId("kernel-table").tBodies[0].rows];
const MOST_METRICS = 40; // of one panel, until the reader asks for the rest
let kernel = null;

// Children are appended as text, so that no name can become markup.
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

const parsed = new Promise((done) => addEventListener("DOMContentLoaded", done));

async function unpack(id) {
  if (!byId(id)?.nextSibling) await parsed; // it has not all come yet
  const binary = atob(byId(id).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

const matches = (text, search) => search.toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));

// Theme

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = theme === "dark" ? "Light theme" : "Dark theme";
  redrawCharts();
}

let theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
byId("theme").onclick = () => setTheme((theme = theme === "dark" ? "light" : "dark"));
addEventListener("beforeprint", () => setTheme("light"));
addEventListener("afterprint", () => setTheme(theme));

// The table of kernels

const headers = [...byId("kernel-table").tHead.rows[0].cells];
let sorting = null; // a column, and whether it descends

function filter() {
  const search = byId("search").value;
  const verdict = byId("verdict").value;
  for (const row of rows) {
    const link = row.querySelector("a");
    const named = matches(`${link.title} ${link.textContent}`, search);
    row.hidden = !named || (verdict !== "" && !row.dataset.verdicts.split(" ").includes(verdict));
  }
  byId("count").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}

const isNumeric = (column) => headers[column].classList.contains("r");

function orderBy({ column, descending }) {
  const sign = descending ? -1 : 1;
  const collator = new Intl.Collator("en", { numeric: true });
  return (a, b) => {
    const [x, y] = [a, b].map((row) => row.cells[column]);
    if (!isNumeric(column)) return sign * collator.compare(x.textContent, y.textContent);
    const absent = [x, y].map((cell) => cell.dataset.value === undefined); // last, either way
    return absent[0] || absent[1] ? absent[0] - absent[1] : sign * (x.dataset.value - y.dataset.value);
  };
}

function sort(wanted) {
  if (JSON.stringify(wanted) === JSON.stringify(sorting)) return;
  sorting = wanted;
  for (const header of headers) header.removeAttribute("aria-sort");
  if (sorting) headers[sorting.column].setAttribute("aria-sort", sorting.descending ? "descending" : "ascending");
  const body = byId("kernel-table").tBodies[0];
  for (const row of sorting ? [...rows].sort(orderBy(sorting)) : rows) body.append(row);
}

byId("search").oninput = byId("verdict").onchange = filter;
headers.forEach((header, column) => {
  header.querySelector("button").onclick = () => {
    sort({ column, descending: sorting?.column === column ? !sorting.descending : isNumeric(column) });
    remember();
  };
});

// One kernel

function headerRow(heading) {
  const cells = [make("th", "n name", heading), make("th", "", "Unit")];
  kernel.letters.forEach((letter, at) => {
    cells.push(make("th", "r", letter));
    if (at && kernel.compared) cells.push(make("th", "r", "Change"), make("th"));
  });
  return make("tr", "", ...cells);
}

function metricRow([line, , unit, values, changes]) {
  const [, title, key, about] = shared.lines[line];
  const meaning = make("details", "", make("summary", "", title), make("p", "", `${about} `, make("code", "", key)));
  meaning.title = about;
  const row = make("tr", "", make("td", "n name", meaning), make("td", "muted", unit));
  values.forEach((value, at) => {
    row.append(make("td", "r", value));
    if (!at || !kernel.compared) return;
    const [percent, verdict] = changes[at - 1];
    row.append(make("td", "r", percent), make("td", `v ${verdict.split(" ")[0]}`, verdict));
  });
  row.dataset.key = key;
  return row;
}

function listMetrics() {
  const search = byId("metric-search").value.trim();
  // Who asks for a metric by name wants it whether it changed or not.
  byId("only-changed").disabled = search !== "";
  const onlyChanged = kernel.compared && byId("only-changed").checked && !search;
  const panels = new Map();
  for (const metric of kernel.metrics) {
    const [line, changed] = metric;
    const [heading, title, key] = shared.lines[line];
    if ((onlyChanged && !changed) || !matches(`${heading} ${title} ${key}`, search)) continue;
    if (!panels.has(heading)) panels.set(heading, []);
    panels.get(heading).push(metric);
  }
  const body = make("tbody");
  for (const [heading, metrics] of panels) {
    body.append(headerRow(heading), ...metrics.slice(0, MOST_METRICS).map(metricRow));
    if (metrics.length > MOST_METRICS) body.append(rowForMore(metrics.slice(MOST_METRICS)));
  }
  if (!panels.size) {
    const why = onlyChanged ? "No metric changed beyond its noise." : "No such metric has a value here.";
    body.append(make("tr", "", make("td", "n muted", why)));
  }
  byId("metrics").replaceChildren(body);
}

function rowForMore(metrics) {
  const button = make("button", "more", `... and ${metrics.length} more`);
  const row = make("tr", "", make("td", "n name", button));
  button.onclick = () => {
    const more = metrics.map(metricRow);
    row.replaceWith(...more);
    more[0].querySelector("summary").focus();
  };
  return row;
}

async function openKernel(number) {
  const address = location.hash;
  const unpacked = JSON.parse(await unpack(`packed-${number}`));
  if (address !== location.hash) return false; // the reader has moved on
  kernel = unpacked;
  for (const row of rows) row.ariaCurrent = row.id === `row-${number}` ? "true" : null;
  byId("detail").hidden = false;
  byId("detail-name").textContent = kernel.name;
  byId("detail-names").textContent = kernel.names.join("\n");
  byId("detail-names").hidden = kernel.names.join() === kernel.name;
  byId("findings").innerHTML = kernel.findings; // from the template, which escaped it
  byId("only-changed").parentNode.hidden = !kernel.compared;
  drawCharts(byId("charts"), kernel.charts);
  listMetrics();
  return true;
}

byId("metric-search").oninput = byId("only-changed").onchange = listMetrics;

// Back and reload. Each entry of the browser's history keeps how the reader left it.

const links = [...document.querySelectorAll("main a[href^='#']")];
const fields = ["search", "verdict", "metric-search"].map(byId);
const list = byId("kernel-table").parentNode;

function remember(link) {
  const state = {
    fields: fields.map((field) => field.value),
    onlyChanged: byId("only-changed").checked,
    sorting,
    listTop: list.scrollTop,
    leftBy: links.indexOf(link),
    leftAt: link?.getBoundingClientRect().top,
  };
  history.replaceState(state, "");
}

function recall(state) {
  fields.forEach((field, at) => (field.value = state.fields[at]));
  byId("only-changed").checked = state.onlyChanged;
  sort(state.sorting);
  filter();
  list.scrollTop = state.listTop;
  if (kernel) listMetrics();
}

function showDetail() {
  byId("detail-name").focus({ preventScroll: true });
  byId("detail").scrollIntoView();
}

async function arrive() {
  const state = history.state;
  if (state) recall(state);
  else remember();
  const number = location.hash.match(/^#kernel-(\d+)$/)?.[1];
  const isKernel = byId(`row-${number}`) !== null;
  if (isKernel && !(await openKernel(number))) return;
  if (!isKernel && !kernel && rows.length === 1) await openKernel(0);
  const link = links[state?.leftBy];
  if (link) {
    await painted(); // by then the browser has done its own scrolling and focusing
    link.focus({ preventScroll: true });
    scrollBy(0, link.getBoundingClientRect().top - state.leftAt);
  } else if (isKernel) {
    showDetail();
  }
}

for (const field of [...fields, byId("only-changed")]) field.addEventListener("input", () => remember());
addEventListener("click", (event) => {
  const link = event.target.closest("main a[href^='#']");
  if (!link) return;
  if (link.hash !== location.hash) remember(link);
  else if (link.hash.startsWith("#kernel-")) showDetail(); // no new entry, and so no event
});
addEventListener("hashchange", arrive);

// Without scripts, a link to a kernel leads to its row. With them, to its details.
for (const row of rows) row.id = row.id.replace("kernel", "row");
setTheme(theme);
filter();
if (byId("sweeps")) drawCharts(byId("sweeps"), [["Time against size", Object.fromEntries(shared.sweeps)]]);
arrive();
