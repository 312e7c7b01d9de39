// Drawing, exporting and printing charts.
const CONFIG = { displayModeBar: false, showTips: false };
const PRINTED_WIDTH = 690; // pixels, as in the style sheet
const EXPORTED_WIDTH = 900;

// Plotly reads labels as HTML, as LaTeX between dollars, and as templates after a percent sign.
const plain = (text) => text.replace(/[&<>$%]/g, (c) => `&#${c.charCodeAt(0)};`);

function figureOf(plot) {
  const { data, layout, series } = itemOf(plot);
  const figure = structuredClone({ data, layout });
  if (series) addChosen(figure, series, plot.closest("section").querySelector(".chooser"));
  return figure;
}

// A hidden chart has no width, so each is drawn when it comes to be shown.
function draw(root, width) {
  const plots = all(".plot", root).filter((plot) => plot.offsetParent);
  const widths = plots.map((plot) => width ?? plot.clientWidth);
  return Promise.all(plots.map((plot, i) => {
    const { data, layout } = figureOf(plot);
    if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false; // a swipe scrolls the page
    return Plotly.react(plot, data, { ...layout, width: widths[i], height: parseFloat(plot.style.height) }, CONFIG);
  }));
}

async function saveChart(plot, format) {
  const { data, layout } = figureOf(plot);
  const title = titleOf(plot);
  layout.title = {
    text: plain(title), subtitle: { text: plain(document.title) }, font: { size: 17, color: "#1d2733" },
    x: 0.01, y: 1, yanchor: "top", pad: { t: 28 },
  };
  layout.margin = { t: 120, r: 40, b: 56, l: 72 };
  const size = { width: EXPORTED_WIDTH, height: parseFloat(plot.style.height) + 100, scale: format === "png" ? 3 : 1 };
  save(await Plotly.toImage({ data, layout }, { format, ...size }), title, format);
}

function startCharts() {
  for (const button of all(".chart [data-tool]")) {
    button.onclick = () => saveChart(button.closest(".chart").querySelector(".plot"), button.dataset.tool);
  }
  // The browser lays out its pages as soon as this event ends, and tells no script their width.
  let onPaper = false;
  addEventListener("beforeprint", () => ((onPaper = true), draw(document, PRINTED_WIDTH)));
  addEventListener("afterprint", () => ((onPaper = false), draw(document)));
  const main = document.querySelector("main");
  let width = main.clientWidth;
  new ResizeObserver(() => {
    if (!onPaper && width !== (width = main.clientWidth)) draw(document);
  }).observe(main);
}
