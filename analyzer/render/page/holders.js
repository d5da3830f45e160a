// The largest holders of each process that has a graph.

function makeStep(step) {
  const link = element("a", "code", step.id);
  link.href = "#stacks";
  link.onclick = (event) => {
    event.preventDefault();
    revealReachableSite(step.id);
  };
  const title = element("span", "code", `-> ${step.description} `, element("span", "faint", step.place ?? ""));
  title.style.paddingLeft = `${20 * (step.depth - 1)}px`;
  return element("div", "step", element("span", "number", formatBytes(step.total_bytes)), title, link);
}

function makeHolderRow(holder, process, open) {
  const share = holder.bytes / (process.reachable_bytes || 1);
  return makeRow({
    tone: "reachable",
    size: formatBytes(holder.bytes),
    share,
    title: [element("b", "", holder.root), element("span", "faint", holder.path.slice(holder.root.length))],
    aside: [`${formatNumber(100 * share)}%`],
    makeBody: () => [element("p", "faint", holder.description), element("div", "", ...holder.steps.map(makeStep))],
    open,
  });
}

function showHolders() {
  byId("holders").hidden = report.holders.length === 0;
  for (const process of report.holders) {
    const rows = process.holders.map((holder, i) => makeHolderRow(holder, process, i === 0));
    byId("holder-list").append(
      element("h3", "", process.process, element("span", "faint", ` \u00b7 ${formatBytes(process.reachable_bytes)}`)),
      element("div", "card", ...rows));
  }
}
