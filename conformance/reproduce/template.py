"""Fills in the files of `templates`."""

import re
from pathlib import Path


def fill(template: str, **parts: object) -> str:
    """Replaces each `@name@`. The lines of a part all get the indent of the line that it is in."""

    def expand(line: str) -> str:
        indent = line[: len(line) - len(line.lstrip())]
        return re.sub(r"@(\w+)@", lambda found: str(parts[found[1]]).replace("\n", "\n" + indent), line)

    lines = (Path(__file__).parent / "templates" / template).read_text("utf-8").splitlines()
    return "".join(part.rstrip() + "\n" for line in lines for part in expand(line).split("\n"))
