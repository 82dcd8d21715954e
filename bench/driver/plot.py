"""Draws SVG charts of time against thread count, with logarithmic axes."""

import math
from html import escape

COLUMN_COUNT = 4
PANEL_WIDTH = 260
PANEL_HEIGHT = 200
LEFT_MARGIN, TOP_MARGIN, RIGHT_MARGIN, BOTTOM_MARGIN = 56, 28, 16, 28
HEADER_HEIGHT = 56
LEGEND_SPACING = 110
# Distinguishable with colour blindness, and by the dashes in print.
LINE_STYLES = [("#0072b2", "none"), ("#d55e00", "6 3"), ("#009e73", "2 3"), ("#cc79a7", "10 3")]

Series = dict[int, float]  # nanoseconds by thread count
Panel = dict[str, Series]  # by runtime


def draw_text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def draw_line(points: list[tuple[float, float]], color: str, dashes: str = "none") -> str:
    coordinates = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return (
        f'<polyline points="{coordinates}" fill="none" stroke="{color}" stroke-width="1.5" '
        f'stroke-dasharray="{dashes}"/>'
    )


def format_decade(exponent: int) -> str:
    unit_index = min(max(exponent // 3, 0), 3)
    return f"{10 ** (exponent - 3 * unit_index):g} {('ns', 'µs', 'ms', 's')[unit_index]}"


def draw_panel(title: str, panel: Panel, names: list[str], thread_counts: list[int]) -> list[str]:
    times = [time for series in panel.values() for time in series.values()]
    low = math.floor(math.log10(min(times)))
    high = max(low + 1, math.ceil(math.log10(max(times))))
    right, bottom = PANEL_WIDTH - RIGHT_MARGIN, PANEL_HEIGHT - BOTTOM_MARGIN

    def get_x(thread_count: int) -> float:
        fraction = math.log(thread_count / thread_counts[0], thread_counts[-1] / thread_counts[0])
        return LEFT_MARGIN + fraction * (right - LEFT_MARGIN)

    def get_y(exponent: float) -> float:
        return bottom - (exponent - low) / (high - low) * (bottom - TOP_MARGIN)

    elements = [draw_text((LEFT_MARGIN + right) / 2, TOP_MARGIN - 10, title)]
    for exponent in range(low, high + 1):
        y = get_y(exponent)
        elements.append(draw_line([(LEFT_MARGIN, y), (right, y)], "#ddd"))
        elements.append(draw_text(LEFT_MARGIN - 6, y + 4, format_decade(exponent), "end"))
    elements += [draw_text(get_x(count), bottom + 16, str(count)) for count in thread_counts]
    for name, (color, dashes) in zip(names, LINE_STYLES):
        series = panel.get(name, {})
        points = [(get_x(count), get_y(math.log10(time))) for count, time in series.items()]
        elements.append(draw_line(points, color, dashes))
        elements += [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2" fill="{color}"/>' for x, y in points]
    return elements


def draw_chart(title: str, panels: dict[str, Panel], thread_counts: list[int]) -> str:
    """Returns an SVG document. `thread_counts` is increasing, and has at least two values."""
    names = list(dict.fromkeys(name for panel in panels.values() for name in panel))
    width = COLUMN_COUNT * PANEL_WIDTH
    height = HEADER_HEIGHT + math.ceil(len(panels) / COLUMN_COUNT) * PANEL_HEIGHT
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        draw_text(LEFT_MARGIN, 20, title, "start"),
    ]
    for index, (name, style) in enumerate(zip(names, LINE_STYLES)):
        x = LEFT_MARGIN + index * LEGEND_SPACING
        elements.append(draw_line([(x, 40), (x + 28, 40)], *style))
        elements.append(draw_text(x + 34, 44, name, "start"))
    for index, (name, panel) in enumerate(panels.items()):
        row, column = divmod(index, COLUMN_COUNT)
        x, y = column * PANEL_WIDTH, HEADER_HEIGHT + row * PANEL_HEIGHT
        elements.append(f'<g transform="translate({x} {y})">')
        elements += [*draw_panel(name, panel, names, thread_counts), "</g>"]
    return "\n".join([*elements, "</svg>\n"])
