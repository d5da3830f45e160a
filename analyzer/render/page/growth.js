// The charts of `watch`: the totals of each process, and each stack that rises.

const CHART = { width: 600, height: 160, left: 72, right: 10, top: 10, bottom: 24 };

// Markup makes the root, and with it the namespace that its children need.
function makeCanvas() {
  const holder = element("div");
  holder.innerHTML = `<svg role="img" viewBox="0 0 ${CHART.width} ${CHART.height}"></svg>`;
  return holder.firstChild;
}

function addShape(parent, tag, attributes, text = "") {
  const shape = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return parent.appendChild(shape);
}

function formatSeconds(seconds) {
  if (seconds < 120) return `${formatNumber(seconds)} s`;
  return seconds < 7200 ? `${formatNumber(seconds / 60)} min` : `${formatNumber(seconds / 3600)} h`;
}

// Each line is { process, seconds, bytes }. The scale starts at zero, so that slopes do not mislead.
function makeChart(lines) {
  const svg = makeCanvas();
  const most = lines.reduce((high, line) => Math.max(high, ...line.bytes), 0) || 1024;
  const duration = report.watch.summary.seconds || 1;
  const x = (seconds) => CHART.left + (CHART.width - CHART.left - CHART.right) * seconds / duration;
  const y = (bytes) => CHART.top + (CHART.height - CHART.top - CHART.bottom) * (1 - bytes / most);
  ["start", "middle", "end"].forEach((anchor, i) => {
    const bytes = most * i / 2;
    const seconds = duration * i / 2;
    addShape(svg, "line", { x1: x(0), x2: x(duration), y1: y(bytes), y2: y(bytes) });
    addShape(svg, "text", { x: x(0) - 8, y: y(bytes) + 4, "text-anchor": "end" }, formatBytes(bytes));
    addShape(svg, "text", { x: x(seconds), y: CHART.height - 4, "text-anchor": anchor }, formatSeconds(seconds));
  });
  for (const { process, seconds, bytes } of lines) {
    addShape(svg, "polyline", { points: bytes.map((value, i) => `${x(seconds[i])},${y(value)}`).join(" ") });
    bytes.forEach((value, i) => addShape(addShape(svg, "circle", { cx: x(seconds[i]), cy: y(value), r: 5 }),
      "title", {}, `${formatBytes(value)} at ${formatSeconds(seconds[i])}: ${process}`));
  }
  return svg;
}

// The stacks of `watch` are spelled out, since their process may be gone by the last scan.
function makeRiseRow(rise, index, fastest) {
  const [stack, origin, truncated] = report.rise_stacks[index];
  const site = { stack, origin, truncated };
  return makeRow({
    tone: rise.kind === "lost" ? "lost" : "reachable",
    size: rise.rate,
    share: rise.bytes_per_second / fastest,
    title: makeSiteTitle(site),
    aside: [`${rise.kind === "lost" ? "LOST" : "GROWING"} \u00b7 `, element("code", "", rise.id)],
    makeBody: () => [
      element("p", "", rise.description),
      ...rise.path ? [element("p", "", "Held by ", element("code", "", rise.path))] : [],
      element("div", "beside", makeStack(site), makeChart(rise.series)),
    ],
    open: index < 3,
  });
}

function showGrowth() {
  if (!report.watch) return;
  const { processes, rising } = report.watch;
  byId("growth").hidden = false;
  for (const [kind, label] of [["lost", "Lost"], ["reachable", "Reachable"]]) {
    const lines = processes.map((track) => ({ ...track, bytes: track[`${kind}_bytes`] }));
    const title = element("h3", "", label, element("span", "faint", lines.length > 1 ? ", by process" : ""));
    byId("growth-totals").append(element("div", `card ${kind}`, title, makeChart(lines)));
  }
  const fastest = rising.reduce((most, rise) => Math.max(most, rise.bytes_per_second), Number.MIN_VALUE);
  byId("rises").hidden = rising.length === 0;
  rising.forEach((rise, index) => byId("rises").append(makeRiseRow(rise, index, fastest)));
}
