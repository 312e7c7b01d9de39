// Sorting, filtering and exporting tables.
const INFINITE = 1e308;

// A spreadsheet would run text that opens like a formula.
function exported(value, separator) {
  if (typeof value !== "string") return Math.abs(value) === INFINITE ? `${value}`.replace("1e+308", "inf") : (value ?? "");
  const text = value.replace(/^\s*[=+\-@]/, "'$&");
  return text.includes(separator) || /["\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function startTable(block) {
  const body = block.querySelector("tbody");
  const rows = [...body.rows];
  const headings = all("th", block);
  const values = new Map(rows.map((row, i) => [row, itemOf(block)[i]]));

  for (const heading of headings) {
    heading.onclick = () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      const compare = (a, b) => {
        const [x, y] = [a, b].map((row) => values.get(row)[heading.cellIndex]);
        if (x === null || y === null) return (x === null) - (y === null);
        return sign * (typeof x === "number" ? x - y : x.localeCompare(y, "en", { numeric: true }));
      };
      body.replaceChildren(...[...body.rows].sort(compare));
      headings.forEach((other) => (other.ariaSort = null));
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
    };
  }

  for (const input of all("input", block)) {
    const search = searcher(rows.map((row) => [...row.cells].map((cell) => cell.textContent).join(" ")));
    input.oninput = () => {
      const found = new Set(search(input.value));
      rows.forEach((row, i) => (row.hidden = !found.has(i)));
      const some = found.size < rows.length ? `${counted(found.size)} of ${counted(rows.length)} rows` : "";
      input.nextElementSibling.textContent = found.size ? some : "None of the rows match.";
    };
  }

  const text = (separator) =>
    [headings.map((heading) => heading.textContent), ...[...body.rows].filter((row) => !row.hidden).map((row) => values.get(row))]
      .map((line) => line.map((value) => exported(value, separator)).join(separator) + "\r\n")
      .join("");
  block.querySelector("[data-tool=csv]").onclick = () => {
    // Without the byte-order mark, Excel garbles accents.
    save(URL.createObjectURL(new Blob(["\ufeff", text(",")], { type: "text/csv" })), titleOf(block), "csv");
  };
  block.querySelector("[data-tool=copy]").onclick = ({ target }) => {
    // Unlike navigator.clipboard, this also works on a page that is served without HTTPS.
    const fill = (event) => (event.preventDefault(), event.clipboardData.setData("text/plain", text("\t")));
    document.addEventListener("copy", fill, { once: true });
    target.textContent = document.execCommand("copy") ? "Copied" : "Not copied";
    setTimeout(() => (target.textContent = "Copy"), 1500);
  };

  body.onmouseover = ({ target }) => target.scrollWidth > target.clientWidth && (target.title = target.textContent);
  const chooser = all(".chooser").find((found) => found.dataset.label === block.dataset.chooser);
  if (chooser) {
    block.classList.add("linked");
    body.onclick = ({ target }) => target.cellIndex === 0 && reveal(chooser, target.textContent);
  }
}
