"""A bar chart of leads, as SVG."""

from html import escape

LABELS, PANEL, ROW, TOP = 150, 240, 24, 56
PER_UNIT, LONGEST = 48, 4.0


def draw(panels: dict[str, dict[str, float]]) -> str:
    """One panel for each job, with a bar for each array."""
    names = list(next(iter(panels.values())))
    width, height = LABELS + PANEL * len(panels), TOP + ROW * len(names) + 24
    parts = [f'<rect width="{width}" height="{height}" fill="white"/>']

    def text(x: float, y: float, words: str, style: str = "") -> None:
        parts.append(f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>')

    text(8, 20, "How many times as fast as the fastest of zarrs, tensorstore and zarr-python", 'font-size="14"')
    for row, name in enumerate(names):
        text(LABELS - 8, TOP + ROW * row + 13, name, 'text-anchor="end"')
    for panel, (title, leads) in enumerate(panels.items()):
        left = LABELS + PANEL * panel
        text(left, TOP - 10, title, 'font-weight="bold"')
        for row, lead in enumerate(leads.values()):
            length, top = PER_UNIT * min(lead, LONGEST), TOP + ROW * row
            parts.append(f'<rect x="{left}" y="{top}" width="{length:.0f}" height="18" fill="#5b9bd5"/>')
            text(left + max(length, PER_UNIT) + 4, top + 13, f"{lead:.2f}")
        parts.append(f'<path d="M{left + PER_UNIT} {TOP - 3}v{ROW * len(names)}" stroke="#222" stroke-dasharray="3"/>')
        text(left + PER_UNIT, height - 10, "level", 'text-anchor="middle" fill="#555"')
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">', *parts, "</svg>\n"]
    )
