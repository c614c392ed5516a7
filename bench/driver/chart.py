"""The comparison as an SVG bar chart: a panel for each kind of work, each on its own linear scale."""

from html import escape

from driver.results import CONTENDERS, BenchError, Case, Results, number

PANELS = (
    ("level", 1_000, "A level of 1,000 varied scripts"),
    ("busy", 1_000, "Resume: 1,000 busy"),
    ("busy", 100_000, "Resume: 100,000 busy"),
    ("afresh8", 1_000, "Call 8 deep and wait: 1,000 busy"),
    ("timers", 100_000, "Timer wait: among 100,000"),
    ("tween", 100_000, "A frame of a tween: among 100,000"),
)
COLUMNS, PANEL_WIDTH, MARGIN, TOP = 2, 420, 20, 66
ROW, LABEL_WIDTH, BAR_WIDTH = 20, 112, 240
# One very slow peer would squash the other bars, so a bar this many times the next is cut short, and marked.
OUTLIER = 3
INK, MUTED, WEFT, PEER, PAPER = "#1f2328", "#59636e", "#0b62d6", "#aab2bb", "#ffffff"


def text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(content)}</text>'


def panel(title: str, times: dict[str, float]) -> list[str]:
    *rest, slowest = sorted(times.values())
    limit = 1.25 * rest[-1] if rest and slowest > OUTLIER * rest[-1] else slowest
    parts = [text(0, 0, title, 'font-size="14" font-weight="600"')]
    for row, (name, time) in enumerate(sorted(times.items(), key=lambda item: item[1])):
        y = 10 + row * ROW
        width = max(1, BAR_WIDTH * min(time / limit, 1))
        colour, weight = (WEFT, 'font-weight="700"') if name == "weft" else (PEER, "")
        parts += [
            text(LABEL_WIDTH - 8, y + 11, CONTENDERS[name], f'text-anchor="end" {weight}'),
            f'<rect x="{LABEL_WIDTH}" y="{y}" width="{width:.1f}" height="14" rx="2" fill="{colour}"/>',
            text(LABEL_WIDTH + width + 6, y + 11, number(time), weight),
        ]
        if time > limit:
            parts.append(
                f'<path d="M{LABEL_WIDTH + width - 16} {y - 1}l-6 16" stroke="{PAPER}" stroke-width="4"/>'
            )
    return parts


def draw(results: Results) -> str:
    panels = []
    for work, size, title in PANELS:
        cases = [case for name in CONTENDERS if (case := Case(work, name, size)) in results.runs]
        if cases:
            panels.append(panel(title, {case.contender: results.spread(case).median for case in cases}))
    if not panels:
        raise BenchError("the results hold none of the work that the chart shows; measure with --full")
    panel_height = 40 + ROW * len(CONTENDERS)
    width, height = COLUMNS * PANEL_WIDTH + MARGIN, TOP + -(-len(panels) // COLUMNS) * panel_height
    machine = "{processor}, {compiler}, Boost {boost}".format_map(results.context)
    title = "Nanoseconds for each operation (shorter is faster)"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"',
        f' role="img" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="{INK}">',
        f"<title>{title}</title>",
        f'<rect width="{width}" height="{height}" rx="6" fill="{PAPER}"/>',
        text(MARGIN, 28, title, 'font-size="16" font-weight="700"'),
        text(
            MARGIN, 46, f"Medians on one core: {machine}. A broken bar runs off its scale.", f'fill="{MUTED}"'
        ),
    ]
    for index, content in enumerate(panels):
        row, column = divmod(index, COLUMNS)
        x, y = MARGIN + column * PANEL_WIDTH, TOP + 14 + row * panel_height
        parts += [f'<g transform="translate({x} {y})">', *content, "</g>"]
    return "\n".join([*parts, "</svg>\n"])
