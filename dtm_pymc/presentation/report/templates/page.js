const CONFIG = { responsive: true, displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]] };
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const pressed = (button) => button.getAttribute("aria-pressed") === "true";
const figures = new Map(all(".plot").map((plot) => [plot, JSON.parse(plot.nextElementSibling.text)]));

// A hidden chart has no width, so each is drawn when it comes to be shown.
async function draw(root) {
  for (const plot of all(".plot", root).filter((plot) => plot.offsetParent)) {
    const { data, layout } = figures.get(plot);
    if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false; // a swipe scrolls the page
    showTeams(all(".teams button", plot.closest("section")), data, layout);
    await Plotly.react(plot, data.map((trace) => ({ ...trace })), layout, CONFIG);
    await Plotly.Plots.resize(plot);
  }
}

function showTeams(buttons, data, layout) {
  if (!buttons.length) return;
  layout.showlegend = false;
  for (const trace of data) {
    const button = buttons[trace.legendgroup];
    const [line, band] = PALETTE[button.dataset.colour ?? 0];
    trace.visible = pressed(button);
    if (trace.fill) trace.fillcolor = band;
    else trace.line = { ...trace.line, color: line };
  }
}

// A team takes the least used colour when it is chosen, and keeps it.
function colourTeam(button) {
  const others = all("button", button.parentNode).filter((other) => other !== button && pressed(other));
  const uses = PALETTE.map((_, i) => others.filter((other) => other.dataset.colour === `${i}`).length);
  button.dataset.colour = uses.indexOf(Math.min(...uses));
  button.style.setProperty("--colour", PALETTE[button.dataset.colour][0]);
}

function sortBy(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  const body = heading.closest("table").tBodies[0];
  const compare = (a, b) => {
    const [x, y] = [a, b].map((row) => row.cells[heading.cellIndex]);
    const [p, q] = [x, y].map((cell) => Number(cell.dataset.value?.replace("inf", "Infinity")));
    return sign * (p - q || x.textContent.localeCompare(y.textContent));
  };
  body.append(...[...body.rows].sort(compare));
  all("th", heading.parentNode).forEach((other) => (other.ariaSort = null));
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
}

for (const button of all(".teams button")) {
  if (pressed(button)) colourTeam(button);
  button.onclick = () => {
    button.ariaPressed = !pressed(button);
    colourTeam(button);
    draw(button.closest("section"));
  };
}
for (const tabs of all(".tabs")) {
  tabs.onclick = ({ target }) => {
    if (target === tabs) return;
    all(".panel", tabs.parentNode).forEach((panel, i) => {
      panel.hidden = tabs.children[i] !== target;
      tabs.children[i].ariaPressed = !panel.hidden;
    });
    draw(tabs.parentNode);
  };
}
for (const heading of all("th")) heading.onclick = () => sortBy(heading);
for (const input of all("input")) {
  input.oninput = () => {
    for (const row of all("tbody tr", input.parentNode)) {
      row.hidden = !row.textContent.toLowerCase().includes(input.value.toLowerCase());
    }
  };
}
draw(document).then(() => (document.body.dataset.drawn = true));
