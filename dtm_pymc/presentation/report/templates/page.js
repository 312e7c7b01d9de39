for (const turns of all(".turns")) {
  onChoice(turns, () => {
    all(":scope > .panel", turns).forEach((panel, i) => (panel.hidden = i !== combination(choicesIn(turns))));
    draw(turns);
  });
}
all(".chooser").forEach(startChooser);
all(".table").forEach(startTable);
all(".picker").forEach(startPicker);
await draw(document);
startCharts();
document.body.dataset.drawn = true;
