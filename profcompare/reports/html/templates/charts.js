// Draws plotly figures. Starting plotly.js takes seconds, so it stays packed until one is needed.

const SHEET_WIDTH = 700; // in pixels, of A4 and US Letter within their margins
let plotlyLoading = null;

const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));

async function loadPlotly() {
  const source = await unpack("plotly");
  await painted();
  document.head.append(make("script", "", source));
}

const wrapped = (text, length) => text.replace(new RegExp(`(.{1,${length}})( |$)`, "g"), "$1<br>").replace(/<br>$/, "");

// On a phone, long labels would leave the bars no room. Anywhere, a long legend would.
function fitted(chart) {
  const { data, layout } = structuredClone(chart);
  const isPhone = matchMedia("(max-width: 600px)").matches;
  if (isPhone && layout.yaxis?.ticktext) layout.yaxis.ticktext = layout.yaxis.ticktext.map((text) => wrapped(text, 18));
  if (isPhone && layout.xaxis?.title) layout.xaxis.title.text = wrapped(layout.xaxis.title.text, 28);
  const named = data.filter((trace) => trace.showlegend ?? layout.showlegend ?? true);
  layout.height += 20 * Math.floor(named.length / (isPhone ? 1 : 2));
  return { data, layout };
}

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
  // Dragging zooms, and so would keep a finger from scrolling the page.
  if (matchMedia("(any-pointer: coarse)").matches) layout.dragmode = false;
  Plotly.react(holder, data, layout, { displayModeBar: false, responsive: !layout.width });
  holder.style.setProperty("--to-fit-sheet", Math.min(1, SHEET_WIDTH / (layout.width ?? holder.offsetWidth)));
}

function clear(parent) {
  parent.querySelectorAll(".js-plotly-plot").forEach((holder) => Plotly.purge(holder));
  parent.replaceChildren();
}

async function draw(parent, chart) {
  clear(parent);
  if (typeof chart === "string") return parent.append(make("p", "muted", chart));
  const holder = parent.appendChild(make("div", chart.layout.width ? "fixed" : ""));
  holder.chart = fitted(chart);
  holder.style.height = `${holder.chart.layout.height}px`; // so that nothing moves when it comes
  await (plotlyLoading ??= loadPlotly());
  await painted(); // between two charts, the page can answer the reader
  if (holder.isConnected) plot(holder);
}

// Each chart is a title and its variants by name. A variant is a figure, or a line that says why not.
function drawCharts(grid, charts) {
  clear(grid);
  for (const [title, variants] of charts) {
    const [[name, chart]] = Object.entries(variants);
    const area = make("div", "scroll");
    const caption = make("figcaption", "bar", make("h3", "", title));
    if (name) {
      const choice = make("select", "", ...Object.keys(variants).map((text) => make("option", "", text)));
      choice.ariaLabel = `What ${title} shows`;
      choice.onchange = () => draw(area, variants[choice.value]);
      caption.append(choice);
    }
    const kind = typeof chart === "string" ? "absent" : chart.layout.width > 570 ? "wide" : "";
    grid.append(make("figure", kind, caption, area));
    draw(area, chart);
  }
}

function redrawCharts() {
  document.querySelectorAll(".js-plotly-plot").forEach(plot);
}
