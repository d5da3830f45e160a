// The report's data, and the pieces that all sections are built from.
// Text from the report enters the page only as text nodes, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);

const frames = report.frames.map(([name, place, isOwn, isInlined, source]) =>
  ({ name, place, isOwn, isInlined, source }));
// A program that is all the system's has no code to set apart.
if (!frames.some((frame) => frame.isOwn)) for (const frame of frames) frame.isOwn = true;
const sites = report.sites.map(([id, stack, origin, truncated, lost, reachable, reachableBlocks]) =>
  ({ id, stack, origin, truncated, lost, reachable, reachableBlocks }));

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const numberFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });
const formatNumber = (number) => numberFormat.format(number);
const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

function formatBytes(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  let unit = 0;
  for (; bytes >= 1024 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${unit ? bytes.toFixed(1) : Math.round(bytes)} ${units[unit]}`;
}

// A row of buttons of which one is pressed. Returns a function that presses one by its value.
function makeSwitch(container, choices, onChoice) {
  const choose = (value) => {
    choices.forEach((choice, i) => container.children[i].setAttribute("aria-pressed", choice.value === value));
    onChoice(value);
  };
  container.replaceChildren(...choices.map(({ label, value }) => {
    const button = element("button", "", label);
    button.onclick = () => choose(value);
    return button;
  }));
  return choose;
}

// A line that opens. Its body is made only then, so that long lists stay quick.
function makeDetails(className, summary, makeBody, open) {
  const details = element("details", className, summary);
  const addBody = () => {
    if (details.open && details.children.length === 1) details.append(element("div", "body", ...makeBody()));
  };
  details.ontoggle = addBody;
  details.open = open;
  addBody();
  return details;
}

function makeRow({ tone, size, share, title, aside, makeBody, open }) {
  const fill = element("div");
  fill.style.width = `${100 * share}%`;
  const summary = element("summary", "", element("span", "size number", size), element("div", "bar", fill),
    element("span", "code cut", ...title), element("span", "faint number", ...aside));
  return makeDetails(tone, summary, makeBody, open);
}

function makeStack(site) {
  const cells = site.stack.flatMap((index, depth) => {
    const frame = frames[index];
    const mark = depth === site.origin ? "culprit" : "";
    return [
      element("span", frame.isOwn || mark ? mark : "faint", frame.name),
      element("span", `faint ${mark}`, frame.place, frame.isInlined ? " (inlined)" : ""),
      element("span", `cut ${mark || "faint"}`, frame.source ?? ""),
    ];
  });
  if (site.truncated) cells.push(element("span", "faint", "\u2026 deeper frames were not kept"));
  return element("div", "stack code", ...cells);
}

// The frame that asked for the memory, and its caller for telling apart the users of one helper.
function makeSiteTitle(site) {
  const [frame, caller] = site.stack.slice(site.origin, site.origin + 2).map((index) => frames[index]);
  if (!frame) return [element("b", "", "(no stack)")];
  return [element("b", "", frame.name), element("span", "faint", frame.place, caller ? ` \u2190 ${caller.name}` : "")];
}
