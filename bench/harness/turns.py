"""Contestants take turns, so that a slow spell of the machine falls on all of them."""

import math
import sys
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

# A peer gets no further round once it has taken this many times as long as the fastest, and these seconds more.
# The margin is wide because a first round can be slow by itself: it loads code, starts threads and maps memory.
HOPELESS_FACTOR, HOPELESS_MARGIN = 2, 1.0
CANNOT, WRONG = "cannot", "wrong"

# Does a job and gives its seconds. It is told whether to check the values too.
type Attempt = Callable[[bool], float]
# The best seconds, or why there are none.
type Outcome = float | str


class WrongValuesError(Exception):
    pass


class Contest(NamedTuple):
    """One of zarrkit's contestants, against the fastest of some peers."""

    title: str
    ours: str
    peers: Collection[str]

    def time_to_beat(self, outcomes: Mapping[str, Outcome]) -> float | None:
        return min((it for name, it in outcomes.items() if name in self.peers and isinstance(it, float)), default=None)

    def lead(self, outcomes: Mapping[str, Outcome]) -> float | None:
        ours, theirs = outcomes.get(self.ours), self.time_to_beat(outcomes)
        return theirs / ours if theirs and isinstance(ours, float) else None


def timed[T](work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def turns(names: Collection[str], rounds: int) -> Iterator[str]:
    """Every other round runs backwards, so that nobody always follows the same contestant."""
    for number in range(rounds):
        yield from reversed(list(names)) if number % 2 else names


def take_turns[T](works: Mapping[str, Callable[[], T]], rounds: int) -> list[list[T]]:
    """Every result of each contestant."""
    results: dict[str, list[T]] = {name: [] for name in works}
    for name in turns(works, rounds):
        results[name].append(works[name]())
    return list(results.values())


def race(row: str, attempts: Mapping[str, Attempt], contests: Sequence[Contest], rounds: int) -> dict[str, Outcome]:
    """The first round checks the values. A peer's failure is its outcome, and zarrkit's ends the run."""
    outcomes: dict[str, Outcome] = {}
    for name in turns(attempts, rounds):
        entered, best = [it for it in contests if name in it.peers], outcomes.get(name, math.inf)
        if isinstance(best, str):
            continue
        to_beat = max((it.time_to_beat(outcomes) or math.inf for it in entered), default=math.inf)
        if name in outcomes and best > HOPELESS_FACTOR * to_beat + HOPELESS_MARGIN:
            continue
        try:
            outcomes[name] = min(best, attempts[name](name not in outcomes))
        except Exception as error:
            # A program that is missing says nothing about the peer.
            if not entered or isinstance(error, FileNotFoundError):
                error.add_note(f"{name} failed on {row}")
                raise
            outcomes[name] = WRONG if isinstance(error, WrongValuesError) else CANNOT
            print(f"{row}: {name}: {error!r:.120}", file=sys.stderr)
    return outcomes
