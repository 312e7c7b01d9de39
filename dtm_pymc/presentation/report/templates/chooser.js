// Finding names among any number, and drawing the lines of those chosen.
const chosenIn = new Map(); // for each chooser, the colour of each chosen name's position

// A name takes the least used colour when it is chosen, and keeps it.
function choose(chooser, position) {
  const chosen = chosenIn.get(chooser);
  if (!itemOf(chooser).several) chosen.clear();
  const uses = PALETTE.map((_, i) => [...chosen.values()].filter((colour) => colour === i).length);
  if (!chosen.has(position)) chosen.set(position, uses.indexOf(Math.min(...uses)));
}

function reveal(chooser, name) {
  choose(chooser, itemOf(chooser).names.indexOf(name));
  chooser.dispatchEvent(new Event("input"));
  draw(chooser.parentNode);
  chooser.parentNode.scrollIntoView();
}

function startChooser(chooser) {
  const { names, chosen: first, several } = itemOf(chooser);
  const [input, status, list] = all("input, [role=status], .names", chooser);
  const search = searcher(names);
  const offered = names.length <= 24 ? 24 : 10;
  const chosen = new Map();
  chosenIn.set(chooser, chosen);
  first.forEach((position) => choose(chooser, position));

  const button = (position) => {
    const made = make("button", { type: "button", textContent: names[position], ariaPressed: chosen.has(position) });
    made.style.setProperty("--colour", PALETTE[chosen.get(position) ?? 0][0]);
    made.onclick = () => {
      if (!(several && chosen.delete(position))) choose(chooser, position);
      offer();
      all("button", list).find((other) => other.textContent === names[position])?.focus();
      draw(chooser.parentNode);
    };
    return made;
  };
  function offer() {
    const found = search(input.value);
    const shown = new Set([...found.slice(0, offered), ...chosen.keys()]);
    list.replaceChildren(...[...shown].sort((a, b) => a - b).map(button));
    const more = found.length > offered ? `Type to search all ${counted(names.length)}.` : "";
    status.textContent = found.length ? more : "None of the names match.";
  }
  chooser.oninput = offer;
  input.onkeydown = ({ key }) => key === "Enter" && search(input.value).slice(0, 1).forEach((i) => reveal(chooser, names[i]));
  offer();
}

function addChosen(figure, series, chooser) {
  for (const [position, colour] of chosenIn.get(chooser)) {
    const name = plain(itemOf(chooser).names[position]);
    if (series.paths) figure.data.push(...pathLines(series.times, series.paths[position], name, colour));
    else {
      figure.data.push(...chainLines(series.chains[position]));
      figure.layout.yaxis.title.text = name;
    }
  }
}

// A band for each spell of matches, so that none bridges the seasons away, and then the line.
function pathLines(times, [grid, y, reach], name, colour) {
  const [line, band] = PALETTE[colour];
  const x = times[grid];
  const spells = [[]];
  y.forEach((value, i) => (value === null || !reach ? spells.push([]) : spells.at(-1).push(i)));
  const bands = spells.filter((spell) => spell.length).map((spell) => ({
    x: [...spell, ...spell.toReversed()].map((i) => x[i]),
    y: [...spell.map((i) => y[i] + reach[i]), ...spell.toReversed().map((i) => y[i] - reach[i])],
    mode: "none", fill: "toself", fillcolor: band, hoverinfo: "skip", showlegend: false, legendgroup: name,
  }));
  const lone = y.map((value, i) => (value !== null && (y[i - 1] ?? y[i + 1] ?? null) === null ? 7 : 0));
  const marks = lone.some(Boolean) ? { mode: "lines+markers", marker: { size: lone } } : { mode: "lines" };
  return [...bands, { x, y, name, legendgroup: name, line: { color: line, width: 2.2 }, ...marks }];
}

// Draws travel as whole numbers of a unit above their least, and only every `step` of them.
function chainLines([least, unit, step, chains]) {
  return chains.map((levels, chain) => ({
    y: levels.map((level) => least + unit * level), x0: 0, dx: step, name: `Chain ${chain + 1}`,
    mode: "lines", opacity: 0.75, line: { color: PALETTE[chain % PALETTE.length][0], width: 1 },
  }));
}
