"""Draws the workloads' slowdowns as an SVG bar chart."""

from html import escape

TOOLS = {
    "leaksweep": ("leaksweep, 64 frames", "#1f6fb2"),
    "lsan": ("LeakSanitizer, 2 frames", "#d98324"),
    "lsan-full": ("LeakSanitizer, 64 frames", "#9c5511"),
    "heaptrack": ("heaptrack", "#5b9a56"),
    "valgrind": ("Valgrind", "#85858f"),
}
WIDTH, LEFT, TOP, BAR, GAP = 720, 80, 64, 13, 10
LONGEST = 3.0  # a bar is cut off here; its label still gives the figure
UNIT = (WIDTH - LEFT - 60) / LONGEST


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{BAR - 2}" fill="{colour}"/>'


def draw(slowdowns: dict[str, dict[str, float]]) -> str:
    parts = [text(LEFT, 20, "CPU time over native (shorter is better)", 'font-size="14" font-weight="bold"')]
    x = LEFT
    for tool in next(iter(slowdowns.values())):
        label, colour = TOOLS[tool]
        parts += [box(x, 32, BAR - 2, colour), text(x + 15, 42, label)]
        x += 28 + 6 * len(label)

    y = TOP
    for workload, ratios in slowdowns.items():
        parts.append(text(LEFT - 8, y + len(ratios) * BAR / 2 + 3, workload, 'text-anchor="end"'))
        for tool, ratio in ratios.items():
            length = min(ratio, LONGEST) * UNIT if ratio > 0 else 0
            label = text(LEFT + max(length, UNIT) + 5, y + 10, f"{ratio:.2f}" if length else "failed")
            parts += [box(LEFT, y, length, TOOLS[tool][1]), label]
            y += BAR
        y += GAP

    native = LEFT + UNIT
    parts.append(f'<path d="M{native:.0f} {TOP - 6}V{y}" stroke="#222" stroke-dasharray="3"/>')
    parts.append(text(native, y + 14, "native", 'text-anchor="middle"'))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 24}" '
        'font-family="sans-serif" font-size="11" fill="#222">'
    )
    return "\n".join([opening, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
