// Draws what the page holds. Every number and sentence was made by profcompare; none is made here.
"use strict";

const byId = (id) => document.getElementById(id);
const shared = JSON.parse(byId("shared").textContent);
const rows = [...byId("kernel-table").tBodies[0].rows];
let kernel = null;

// Children are appended as text, so that no name can become markup.
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

// Charts

function plot(holder) {
  const style = getComputedStyle(document.documentElement);
  const [ink, rule] = ["--ink", "--rule"].map((name) => style.getPropertyValue(name));
  const { data, layout } = structuredClone(holder.chart);
  const axis = { gridcolor: rule, linecolor: rule, exponentformat: "SI" };
  layout.template = {
    layout: {
      font: { color: ink, size: 12, family: "system-ui, sans-serif" },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      xaxis: axis,
      yaxis: axis,
    },
  };
  Plotly.react(holder, data, layout, { displayModeBar: false, responsive: !layout.width });
}

function clear(parent) {
  parent.querySelectorAll(".js-plotly-plot").forEach((holder) => Plotly.purge(holder));
  parent.replaceChildren();
}

function draw(parent, chart) {
  clear(parent);
  if (typeof chart === "string") return parent.append(make("p", "muted", chart));
  const holder = parent.appendChild(make("div", chart.layout.width ? "fixed" : ""));
  holder.chart = chart;
  plot(holder);
}

function drawCharts(charts) {
  clear(byId("charts"));
  // The grid must be complete before any chart measures its share of it.
  const drawings = charts.map(([title, variants]) => {
    const names = Object.keys(variants);
    const area = make("div", "scroll");
    const caption = make("figcaption", "bar", make("h3", "", title));
    if (names[0]) {
      const choice = make("select", "", ...names.map((name) => make("option", "", name)));
      choice.ariaLabel = "Data type and memory level";
      choice.onchange = () => draw(area, variants[choice.value]);
      caption.append(choice);
    }
    const wide = variants[names[0]].layout?.width > 560;
    byId("charts").append(make("figure", wide ? "wide" : "", caption, area));
    return [area, variants[names[0]]];
  });
  drawings.forEach(([area, chart]) => draw(area, chart));
}

// Theme

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = theme === "dark" ? "Light theme" : "Dark theme";
  document.querySelectorAll(".js-plotly-plot").forEach(plot);
}

let theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
byId("theme").onclick = () => setTheme((theme = theme === "dark" ? "light" : "dark"));
addEventListener("beforeprint", () => setTheme("light"));
addEventListener("afterprint", () => setTheme(theme));

// The table of kernels

function filter() {
  const words = byId("search").value.toLowerCase();
  const verdict = byId("verdict").value;
  for (const row of rows) {
    const link = row.querySelector("a");
    const named = `${link.title} ${link.textContent}`.toLowerCase().includes(words);
    row.hidden = !named || (verdict !== "" && !row.dataset.verdicts.split(" ").includes(verdict));
  }
  byId("count").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}

function sortBy(header) {
  const numeric = header.className === "r";
  const descending = header.ariaSort ? header.ariaSort === "ascending" : numeric;
  const sign = descending ? -1 : 1;
  const collator = new Intl.Collator("en", { numeric: true });
  const order = (a, b) => {
    const [x, y] = [a, b].map((row) => row.cells[header.cellIndex]);
    if (!numeric) return sign * collator.compare(x.textContent, y.textContent);
    const absent = [x, y].map((cell) => cell.dataset.value === undefined); // last, either way
    return absent[0] || absent[1] ? absent[0] - absent[1] : sign * (x.dataset.value - y.dataset.value);
  };
  for (const other of header.parentNode.cells) other.ariaSort = null;
  header.ariaSort = descending ? "descending" : "ascending";
  byId("kernel-table").tBodies[0].append(...[...rows].sort(order));
}

byId("search").oninput = byId("verdict").onchange = filter;
for (const header of byId("kernel-table").tHead.rows[0].cells) {
  header.querySelector("button").onclick = () => sortBy(header);
}

// One kernel

function headerRow(heading) {
  const [first, ...others] = shared.letters;
  const cells = others.flatMap((letter) => [make("th", "r", letter), make("th", "r", "Change"), make("th")]);
  return make("tr", "", make("th", "n", heading), make("th", "", "Unit"), make("th", "r", first), ...cells);
}

function listMetrics() {
  const body = make("tbody");
  let previous = null;
  for (const [line, changed, unit, values, changes] of kernel.metrics) {
    if (byId("only-changed").checked && !changed) continue;
    const [heading, title, key, about] = shared.lines[line];
    if (heading !== previous) body.append(headerRow((previous = heading)));
    const meaning = make("details", "", make("summary", "", title), make("p", "", `${about} `, make("code", "", key)));
    meaning.title = about;
    const row = make("tr", "", make("td", "n", meaning), make("td", "muted", unit), make("td", "r", values[0]));
    changes.forEach(([percent, verdict], at) => {
      row.append(make("td", "r", values[at + 1]), make("td", "r", percent));
      row.append(make("td", `v ${verdict.split(" ")[0]}`, verdict));
    });
    row.dataset.key = key;
    body.append(row);
  }
  if (previous === null) body.append(make("tr", "", make("td", "n muted", "No metric changed beyond its noise.")));
  byId("metrics").replaceChildren(body);
}

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function openKernel(number, scroll) {
  const packed = byId(`packed-${number}`);
  if (!packed) return;
  const address = location.hash;
  const unpacked = await unpack(packed.textContent);
  if (address !== location.hash) return; // the reader has moved on
  kernel = unpacked;
  for (const row of rows) row.ariaCurrent = row.id === `row-${number}` ? "true" : null;
  byId("detail").hidden = false;
  byId("detail-name").textContent = kernel.name;
  byId("detail-names").textContent = kernel.names.join("\n");
  byId("findings").innerHTML = kernel.findings; // from the template, which escaped it
  drawCharts(kernel.charts);
  listMetrics();
  if (scroll) {
    byId("detail-name").focus({ preventScroll: true });
    byId("detail").scrollIntoView();
  }
}

function follow() {
  const found = location.hash.match(/^#kernel-(\d+)$/);
  if (found) openKernel(found[1], true);
  return found;
}

byId("only-changed").onchange = listMetrics;
addEventListener("hashchange", follow);

setTheme(theme);
filter();
document.querySelectorAll(".overview-chart").forEach((area, at) => draw(area, shared.charts[at]));
if (!follow() && rows.length === 1) openKernel(0, false);
