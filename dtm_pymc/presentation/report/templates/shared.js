// What every part of the page uses: its data, searching, choices and downloads.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const counted = (number) => number.toLocaleString("en");

const packed = Uint8Array.from(atob(document.getElementById("store").text), (c) => c.charCodeAt(0));
const inflated = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
const STORE = await new Response(inflated).json();
const itemOf = (element) => STORE[element.dataset.item];

// Letters that Unicode does not split into a plain one and an accent.
const LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th", "−": "-", "’": "'" };
const bare = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[^ -~]/g, (c) => LETTERS[c] ?? c);

// An umlaut may be dropped or spelled out: Koln and Koeln both find Köln.
function spellings(text) {
  const lower = text.toLowerCase().normalize();
  return [...new Set([bare(lower), bare(lower.replace(/[äöüø]/g, "$&e"))])];
}

// Which of `texts` hold every word of a query, in any order and whatever the accents.
function searcher(texts) {
  const folded = texts.map((text) => spellings(text).join(" "));
  return (query) => {
    const words = query.split(/[\s,]+/).filter(Boolean).map(spellings);
    return [...texts.keys()].filter((i) => words.every((word) => word.some((w) => folded[i].includes(w))));
  };
}

const choicesIn = (root) => all(":scope > .choice", root);
const optionsOf = (choice) => all("button, option", choice);
const isChosen = (option) => option.selected ?? option.ariaPressed === "true";
const chosenWords = (root) => choicesIn(root).flatMap((c) => optionsOf(c).filter(isChosen)).map((o) => o.textContent);

// The position of the chosen combination of options, with the last choice changing fastest.
function combination(choices) {
  return choices.map(optionsOf).reduce((sum, options) => sum * options.length + options.findIndex(isChosen), 0);
}

function onChoice(root, act) {
  for (const choice of choicesIn(root)) {
    choice.onchange = act;
    for (const button of all("button", choice)) {
      button.onclick = () => {
        optionsOf(choice).forEach((other) => (other.ariaPressed = other === button));
        act();
      };
    }
  }
}

// What a chart or table is called away from the page: its heading, and the tabs that lead to it.
function titleOf(element) {
  const heading = element.closest("figure").querySelector("h3") ?? element.closest("section").querySelector("h2");
  const turns = element.closest(".turns");
  return [heading.textContent, turns && chosenWords(turns).join(", ")].filter(Boolean).join(": ");
}

function save(href, title, suffix) {
  const name = title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "");
  make("a", { href, download: `${name}.${suffix}` }).click();
}
