"""The Markdown tables of the manual."""

import statistics
from collections.abc import Mapping, Sequence

from harness.turns import Contest, Outcome


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(title: str, *columns: str, labels: int = 1) -> None:
    """The first `labels` columns have words, and the rest figures."""
    print(f"\n### {title}\n")
    print_row(*columns)
    print_row(*["---"] * labels, *["---:"] * (len(columns) - labels))


def milliseconds(seconds: Outcome) -> str:
    return seconds if isinstance(seconds, str) else f"{seconds * 1e3:.{(seconds < 0.02) + (seconds < 0.002)}f}"


def summary(leads: Sequence[float]) -> dict[str, str]:
    """The last figure shows how much the first owes to one row."""
    others = sorted(leads)[:-1]
    return {
        "Geometric mean": f"{statistics.geometric_mean(leads):.2f}" if leads else "",
        "Worst row": f"{min(leads):.2f}" if leads else "",
        "Mean without the best row": f"{statistics.geometric_mean(others):.2f}" if others else "",
    }


class LeadTable:
    """Each row has a limit, everyone's time, and zarrkit's lead in each contest. It is printed as it grows."""

    def __init__(self, title: str, names: Sequence[str], contests: Sequence[Contest], *more: str) -> None:
        self.names, self.contests, self.more = names, contests, more
        self.leads: dict[str, list[float]] = {contest.ours: [] for contest in contests}
        print_heading(title, "ms", "Limit", *names, *(contest.title for contest in contests), *more)

    def add(self, row: str, limit: float, outcomes: Mapping[str, Outcome], *more: str) -> None:
        cells = [milliseconds(limit), *(milliseconds(outcomes[name]) for name in self.names)]
        for contest in self.contests:
            lead = contest.lead(outcomes)
            self.leads[contest.ours] += [lead] if lead else []
            cells.append(f"{lead:.2f}" if lead else "")
        print_row(row, *cells, *more)

    def finish(self) -> None:
        summaries = [summary(leads) for leads in self.leads.values()]
        before, after = [""] * (1 + len(self.names)), [""] * len(self.more)
        for title in summaries[0]:
            print_row(f"**{title}**", *before, *(figures[title] for figures in summaries), *after)
