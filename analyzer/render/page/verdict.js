// The head of the page, and the start of it all.

const NOTES_SHOWN = 50;

function showVerdict() {
  const { tone, headline, summary, command, figures, notes } = report.verdict;
  document.title = `${headline} \u00b7 leaksweep`;
  byId("verdict").className = tone;
  byId("command").textContent = command;
  byId("headline").textContent = headline;
  byId("summary").textContent = summary;
  byId("figures").append(...figures.map(([label, figure, detail]) => element("div", "",
    element("dt", "", label), element("dd", "", element("b", "", figure), element("span", "faint", detail)))));

  const shown = notes.slice(0, NOTES_SHOWN);
  if (notes.length > shown.length) shown.push(`\u2026 and ${formatNumber(notes.length - shown.length)} more`);
  byId("notes").hidden = notes.length === 0;
  byId("note-list").append(...shown.map((note) => element("li", "", note)));
}

showVerdict();
showGrowth();
showFlame();
showStacks();
showHolders();
