// The flame graph. A node finds its children when it is first drawn, so only what is visible is ever built.

const flame = { kind: "lost", callersFirst: true, focus: null, matches: null };
const FLAME_ROW_HEIGHT = 22;
const FLAME_LEAST_SHARE = 0.004;

function flameChildren(node) {
  if (node.children) return node.children;
  const byName = new Map();
  for (const site of node.sites) {
    if (node.depth >= site.stack.length) continue;
    const frame = frames[site.stack[flame.callersFirst ? site.stack.length - 1 - node.depth : node.depth]];
    let child = byName.get(frame.name);
    if (!child) {
      child = { name: frame.name, frame, parent: node, depth: node.depth + 1, bytes: 0, sites: [] };
      byName.set(frame.name, child);
    }
    child.bytes += site[flame.kind];
    child.sites.push(site);
  }
  node.children = [...byName.values()].sort((a, b) => b.bytes - a.bytes);
  return node.children;
}

// Children that are too thin to see become one node, which can be zoomed into like any other.
function visibleFlameChildren(node, leastBytes) {
  const children = flameChildren(node);
  const thin = children.findIndex((child) => child.bytes < leastBytes);
  if (thin < 0) return children;
  const shown = Math.max(thin, node === flame.focus ? Math.floor(0.2 / FLAME_LEAST_SHARE) : 0);
  const rest = children.slice(shown);
  if (rest.length < 2) return children;
  const bytes = rest.reduce((sum, child) => sum + child.bytes, 0);
  const name = `${formatNumber(rest.length)} smaller functions`;
  return [...children.slice(0, shown), { name, isRest: true, parent: node, depth: node.depth, bytes, children: rest }];
}

function describeFlameNode(node) {
  let root = node;
  while (root.parent) root = root.parent;
  return `${formatBytes(node.bytes)} (${formatNumber(100 * node.bytes / root.bytes)}%)  ${node.name}`;
}

function makeFlameBox(node, row, left, width) {
  const box = element("button", node.isRest ? "rest" : "", width > 0.02 ? node.name : "");
  let hash = 0;
  for (const character of node.name) hash = (hash * 31 + character.charCodeAt(0)) % 997;
  box.style.cssText = `top: ${row * FLAME_ROW_HEIGHT}px; left: ${100 * left}%; width: ${100 * width}%;
    --hue: ${(flame.kind === "lost" ? 6 : 192) + hash % 32}; --saturation: ${node.frame?.isOwn ? 78 : 22}%`;
  box.title = describeFlameNode(node);
  box.onclick = () => zoomFlame(node);
  box.onmouseenter = box.onfocus = () => { byId("flame-caption").textContent = box.title; };
  return box;
}

function zoomFlame(focus) {
  flame.focus = focus;
  const above = [];
  for (let node = focus.parent; node; node = node.parent) above.unshift(node);
  const canvas = element("div", "", ...above.map((node, row) => makeFlameBox(node, row, 0, 1)));
  for (const box of canvas.children) box.classList.add("above");

  const leastBytes = focus.bytes * FLAME_LEAST_SHARE;
  let rows = 0;
  const draw = (node, row, left) => {
    canvas.append(makeFlameBox(node, row, left / focus.bytes, node.bytes / focus.bytes));
    rows = Math.max(rows, row + 1);
    if (node.bytes < leastBytes || (node.isRest && node !== focus)) return;
    for (const child of visibleFlameChildren(node, leastBytes)) {
      draw(child, row + 1, left);
      left += child.bytes;
    }
  };
  draw(focus, above.length, 0);
  canvas.style.height = `${rows * FLAME_ROW_HEIGHT}px`;
  byId("flame-graph").replaceChildren(canvas);
  byId("flame-caption").textContent = focus.parent
    ? `${describeFlameNode(focus)}. Click a frame above it to zoom out.`
    : "Click a frame to zoom in. Width is bytes; paler frames are the system's.";
}

function drawFlame() {
  const chosen = sites.filter((site) => site[flame.kind] > 0 && (!flame.matches || flame.matches(site)));
  const bytes = chosen.reduce((sum, site) => sum + site[flame.kind], 0);
  if (bytes === 0) {
    byId("flame-graph").replaceChildren();
    byId("flame-caption").textContent = `No ${flame.kind} memory${flame.matches ? " matches the search" : ""}.`;
    return;
  }
  const name = `${flame.matches ? "matching" : "all"} ${flame.kind} memory: ${formatBytes(bytes)}`;
  zoomFlame({ name, depth: 0, bytes, sites: chosen });
}

function showFlame() {
  const kinds = [{ label: "Lost", value: "lost" }, { label: "Reachable", value: "reachable" }];
  const first = kinds.find(({ value }) => sites.some((site) => site[value] > 0));
  if (!first) return;
  byId("flame").hidden = false;
  flame.kind = first.value;
  const orders = [{ label: "Callers first", value: true }, { label: "Allocators first", value: false }];
  const redrawWith = (field) => (value) => {
    if (flame[field] === value) return;
    flame[field] = value;
    drawFlame();
  };
  makeSwitch(byId("flame-kind"), kinds, redrawWith("kind"))(flame.kind);
  makeSwitch(byId("flame-order"), orders, redrawWith("callersFirst"))(flame.callersFirst);
  drawFlame();
}
