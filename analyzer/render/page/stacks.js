// The searchable list of leaks, misuses and reachable sites.

const STACK_KINDS = [
  { value: "new", label: "New leaks", noun: "new leak", tone: "lost" },
  { value: "misuse", label: "Misuses", noun: "misuse", tone: "lost" },
  { value: "known", label: "Known", noun: "known leak", tone: "excused" },
  { value: "suppressed", label: "Suppressed", noun: "suppressed leak", tone: "excused" },
  { value: "out-of-scope", label: "Out of scope", noun: "out-of-scope leak", tone: "excused" },
  { value: "reclaimed", label: "Reclaimed", noun: "reclaimed site", tone: "warning" },
  { value: "reachable", label: "Reachable", noun: "reachable site", tone: "reachable" },
];
const ROWS_AT_FIRST = 15;
const ROWS_PER_CLICK = 200;
const SITES_FOR_A_PAUSE = 20000;
const TYPING_PAUSE_MS = 200;

const list = { kind: null, entries: new Map(), matching: [], terms: [], choose: null, timer: 0 };

function gatherEntries() {
  for (const { value } of STACK_KINDS) list.entries.set(value, []);
  for (const [kind, id, site, bytes, blocks, description, where, parts] of report.entries)
    list.entries.get(kind).push({ id, site: sites[site], bytes, blocks, description, where, parts });
  list.entries.set("reachable", sites.filter((site) => site.reachableBlocks > 0)
    .map((site) => ({ id: site.id, site, bytes: site.reachable, blocks: site.reachableBlocks, parts: [] }))
    .sort((a, b) => b.bytes - a.bytes));
}

function makeEntryRow(entry, open) {
  const { site, bytes, blocks } = entry;
  const isMisuse = list.kind.value === "misuse";
  const makePart = ([index, amount]) => {
    const title = element("span", "cut", `with ${amount} from `, element("code", "", ...makeSiteTitle(sites[index])));
    return makeDetails("part", element("summary", "", title), () => [makeStack(sites[index])], false);
  };
  return makeRow({
    tone: list.kind.tone,
    size: isMisuse ? entry.description : formatBytes(bytes),
    share: bytes / (list.matching[0].bytes || 1),
    title: makeSiteTitle(site),
    aside: [`${formatCount(blocks, isMisuse ? "time" : "block")} \u00b7 `, element("code", "", entry.id)],
    makeBody: () => [
      ...entry.where ? [element("p", "", entry.description, element("span", "faint", ` \u00b7 ${entry.where}`))] : [],
      makeStack(site),
      ...entry.parts.length ? [element("div", "", ...entry.parts.map(makePart))] : [],
    ],
    open,
  });
}

function addRows(count) {
  const container = byId("stack-list");
  const from = container.children.length;
  const opened = list.matching.length <= 5 && list.kind.value !== "reachable" ? 5 : 1;
  const entries = list.matching.slice(from, from + count);
  container.append(...entries.map((entry, i) => makeEntryRow(entry, from + i < opened)));
  const left = list.matching.length - container.children.length;
  byId("more").hidden = left === 0;
  byId("more").textContent = `Show ${formatNumber(Math.min(left, ROWS_PER_CLICK))} more of ${formatNumber(left)}`;
}

// Each word of the search is tried once on each frame, however many stacks have that frame.
function makeTerm(word) {
  const inFrame = frames.map((frame) => (frame.text ??= `${frame.name}\n${frame.place}`.toLowerCase()).includes(word));
  return { word, inSite: (site) => site.id.startsWith(word) || site.stack.some((index) => inFrame[index]) };
}

function entryMatches(entry) {
  return list.terms.every(({ word, inSite }) => entry.id.startsWith(word) || inSite(entry.site) ||
    entry.parts.some(([index]) => inSite(sites[index])) ||
    (entry.where && `${entry.description}\n${entry.where}`.toLowerCase().includes(word)));
}

function drawList() {
  const all = list.entries.get(list.kind.value);
  list.matching = all.filter(entryMatches);
  const bytes = list.matching.reduce((sum, entry) => sum + entry.bytes, 0);
  const count = formatCount(all.length, list.kind.noun);
  byId("stack-count").textContent = (list.terms.length ? `${formatNumber(list.matching.length)} of ${count}` : count) +
    (bytes ? `, ${formatBytes(bytes)}` : "");
  byId("stack-list").replaceChildren();
  addRows(ROWS_AT_FIRST);
}

function search() {
  list.terms = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean).map(makeTerm);
  flame.matches = list.terms.length ? (site) => list.terms.every(({ inSite }) => inSite(site)) : null;
  // The flame graph above changes height; the box must stay under the user's eyes.
  const top = byId("search").getBoundingClientRect().top;
  drawList();
  drawFlame();
  scrollBy(0, byId("search").getBoundingClientRect().top - top);
}

function revealReachableSite(id) {
  byId("search").value = id;
  list.choose("reachable");
  search();
  byId("stacks").scrollIntoView();
}

function showStacks() {
  gatherEntries();
  const kinds = STACK_KINDS.filter(({ value }) => list.entries.get(value).length > 0);
  if (kinds.length === 0) return;
  byId("stacks").hidden = false;
  const choices = kinds.map(({ value, label }) =>
    ({ value, label: `${label} ${formatNumber(list.entries.get(value).length)}` }));
  list.choose = makeSwitch(byId("stack-kind"), choices, (value) => {
    list.kind = kinds.find((kind) => kind.value === value);
    drawList();
  });
  list.choose(kinds[0].value);
  byId("more").onclick = () => addRows(ROWS_PER_CLICK);
  // In a large report, searching at each key would hold up the typing.
  byId("search").oninput = sites.length < SITES_FOR_A_PAUSE ? search : () => {
    clearTimeout(list.timer);
    list.timer = setTimeout(search, TYPING_PAUSE_MS);
  };
  document.onkeydown = (event) => {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  };
}
