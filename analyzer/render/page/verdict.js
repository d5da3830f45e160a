// The head of the page, and the start of it all.

function showVerdict() {
  const { tone, headline, summary, command, figures, notes } = report.verdict;
  const title = headline[0].toUpperCase() + headline.slice(1);
  document.title = `${title} \u00b7 leaksweep`;
  byId("verdict").className = tone;
  byId("command").textContent = command;
  byId("headline").textContent = title;
  byId("summary").textContent = summary;
  byId("figures").append(...figures.map(([label, figure, detail]) => element("div", "",
    element("dt", "", label), element("dd", "", element("b", "", figure), element("span", "faint", detail)))));

  byId("notes").hidden = notes.length === 0;
  byId("note-list").append(...notes.map((note) => element("li", "", note)));
}

showVerdict();
showGrowth();
showFlame();
showStacks();
showHolders();
