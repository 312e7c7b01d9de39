// The chances when any two sides meet: the model's own where the page holds them, or a formula's.

// The normal distribution function, to 1e-7: Abramowitz and Stegun, 26.2.17.
function normal(z) {
  const t = 1 / (1 + 0.2316419 * Math.abs(z));
  const series = [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153].reduce((sum, b) => (sum + b) * t, 0);
  const tail = (series * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI);
  return z > 0 ? 1 - tail : tail;
}

// As in studies/pairings.py.
function byFormula({ ability, variance, constants: [edge, margin, noise, weight] }, home, away) {
  const sum = (values, side) => side.reduce((total, i) => total + values[i], 0);
  const gap = edge + sum(ability, home) - sum(ability, away);
  const sd = Math.hypot(noise, weight * Math.sqrt(sum(variance, [...home, ...away])));
  const [win, loss] = [gap, -gap].map((lead) => normal((lead - margin) / sd));
  return [win, Math.max(0, 1 - win - loss), loss];
}

const percent = (p) => (p > 0.9995 ? ">99.9%" : p < 0.0005 ? "<0.1%" : `${(100 * p).toFixed(1)}%`);

function startMember(member, names, first) {
  const select = member.querySelector("select");
  const search = searcher(names);
  const offer = (found) => select.replaceChildren(...(found.length ? found.map((i) => new Option(names[i], i)) : [new Option("None match", "")]));
  offer(search(""));
  select.value = first;
  for (const input of all("input", member)) {
    input.oninput = () => {
      const [kept, found] = [select.value, search(input.value)];
      offer(found);
      if (kept && found.includes(Number(kept))) select.value = kept;
    };
  }
}

function startPicker(picker) {
  const { names, hosted, drawn, settings } = itemOf(picker);
  const [form, chart] = all(".ask, .chart", picker);
  const [bar, verdict, table] = all(".bar, .verdict, tbody", picker);
  all(".member", form).forEach((member, i) => startMember(member, names, i % names.length));

  function show() {
    const picked = all("fieldset", form).map((side) => all("select", side).map((select) => select.value));
    const complete = picked.flat().every(Boolean) && new Set(picked.flat()).size === picked.flat().length;
    bar.hidden = table.parentNode.hidden = !complete;
    if (chart) chart.hidden = true;
    if (!complete) return (verdict.textContent = "Choose different names for the two sides.");

    const choices = choicesIn(form);
    const venue = hosted ? combination(choices.splice(0, 1)) : 1; // first at home, neutral, second at home
    const [home, away] = (venue === 2 ? picked.toReversed() : picked).map((side) => side.map(Number));
    const [host, guest] = [home, away].map((side) => side.map((i) => names[i]).join(" / "));
    const { known, formula, details } = settings[combination(choices)][venue === 1 ? "neutral" : "hosted"];
    const own = known[home]?.[away];
    const chances = own ?? byFormula(formula, home, away);
    const [win, level, loss] = venue === 2 ? chances.toReversed() : chances;
    const [first, second] = venue === 2 ? [guest, host] : [host, guest];
    const results = [[`${first} to win`, win], ["Draw", level], [`${second} to win`, loss]];

    bar.replaceChildren(...results.map(([, p]) => make("span", { style: `width: ${100 * p}%` })));
    verdict.textContent = `The chance that ${first} beats ${second} is ${own ? "" : "about "}${percent(win)}.`;
    const { bets = [], scores } = details[`${home},${away}`] ?? {};
    const rows = results.filter((_, i) => drawn || i !== 1).map(([label, p]) => [label, p, 1 / p]);
    const sides = { home: `${host} `, away: `${guest} ` };
    rows.push(...bets.map(([side, label, p, odds]) => [(sides[side] ?? "") + label, p, odds]));
    table.replaceChildren();
    for (const [label, p, odds] of rows) {
      const cells = [label, percent(p), odds && odds < 2000 ? odds.toFixed(2) : ""];
      table.insertRow().append(...cells.map((textContent, i) => make("td", { textContent, className: i ? "n" : "" })));
    }
    if (scores) showScores(chart, scores, host, guest);
  }
  form.oninput = show;
  onChoice(form, show);
  show();
}

function showScores(chart, z, host, guest) {
  const { data, layout } = itemOf(chart.querySelector(".plot"));
  Object.assign(data[0], { z, text: z.map((row) => row.map((p) => (p <= 0.005 ? "" : (100 * p).toFixed(0)))) });
  [layout.yaxis.title.text, layout.xaxis.title.text] = [host, guest].map(plain);
  chart.hidden = false;
  draw(chart);
}
