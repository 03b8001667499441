"""Draws the leads of `zarrkit.open` from the manual's tables. `cargo xtask bench --chart FILE` runs it.

Arguments: the Markdown page, and the SVG file to write.
"""

import sys
from html import escape
from pathlib import Path

TITLE = "How many times as fast zarrkit.open is as the fastest other Python library, row by row"
PANELS = ("Whole arrays", "Small reads", "Writing")
COLUMN = "Lead of `open`"
LABELS, PANEL, ROW, TOP = 140, 320, 24, 56
PER_UNIT, LONGEST = 36, 4.0


def leads(page: str, heading: str) -> dict[str, float]:
    """The rows of the table under this heading, without those that sum it up."""
    section = page.partition(f"# {heading}\n")[2].partition("\n#")[0]
    rows = [[cell.strip() for cell in line.split("|")[1:]] for line in section.splitlines() if line.startswith("|")]
    if not rows:
        sys.exit(f"there is no table under the heading {heading!r}")
    column = rows[0].index(COLUMN)
    return {row[0]: float(row[column]) for row in rows[2:] if not row[0].startswith("**")}


def draw(panels: dict[str, dict[str, float]]) -> str:
    """One panel for each table, with a bar for each row."""
    depth = ROW * max(map(len, panels.values()))
    width, height = PANEL * len(panels), TOP + depth + 24
    parts = [f'<rect width="{width}" height="{height}" fill="white"/>']

    def text(x: float, y: float, words: str, style: str = "") -> None:
        parts.append(f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>')

    text(8, 20, TITLE, 'font-size="14"')
    for panel, (title, rows) in enumerate(panels.items()):
        left = LABELS + PANEL * panel
        text(left, TOP - 10, title, 'font-weight="bold"')
        for row, (name, lead) in enumerate(rows.items()):
            length, top = PER_UNIT * min(lead, LONGEST), TOP + ROW * row
            text(left - 8, top + 13, name, 'text-anchor="end"')
            parts.append(f'<rect x="{left}" y="{top}" width="{length:.0f}" height="18" fill="#5b9bd5"/>')
            text(left + max(length, PER_UNIT) + 4, top + 13, f"{lead:.2f}")
        parts.append(f'<path d="M{left + PER_UNIT} {TOP - 3}v{depth}" stroke="#222" stroke-dasharray="3"/>')
        text(left + PER_UNIT, height - 10, "level", 'text-anchor="middle" fill="#555"')
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">', *parts, "</svg>\n"]
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    manual, picture = map(Path, sys.argv[1:])
    picture.write_text(draw({heading: leads(manual.read_text(), heading) for heading in PANELS}))
