"""Copying and rechunking, in this process or on a Dask cluster."""

import asyncio
import contextlib
import json
import operator
import os
import threading
import uuid
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Unpack, cast

from zarrkit import _native, _open
from zarrkit._array_like import ArrayLike, source_route
from zarrkit._chores.arguments import check_deletes, names, writable
from zarrkit._chores.progress import Observer, ShowProgress, watching
from zarrkit._chores.select import Select, Selector, selector
from zarrkit._errors import ArgumentError, Error
from zarrkit._layouts import Codec, check_format, codec_settings
from zarrkit._location import Location
from zarrkit._reach import Adapted, Route, StoreOptions, Where, check_apart, is_place, place, reach, writing
from zarrkit._threads import budget, per_process
from zarrkit._writer import check_not_appending

if TYPE_CHECKING:
    from distributed import Client

Shape: TypeAlias = Sequence[int] | Mapping[str, int] | str
Lengths: TypeAlias = tuple[int, ...] | tuple[tuple[str, int], ...] | str
Outline: TypeAlias = list[tuple[str, int]]
"""Each stage's array and number of tasks."""

WHOLE_AXIS = 2**64 - 1
SHARED_OPTIONS = ("profile", "endpoint_url", "variables", "retries", "timeout")
"""As in the tool, these hold for both stores."""
# A larger copy has more of the plan's tasks in each of Dask's, so that it does not swamp the scheduler.
DASK_TASKS = 10_000
# Threads that miss the cache together would each get a view of their own.
_JOINING = threading.Lock()


@dataclass(frozen=True)
class Settings:
    source: Route
    is_import: bool
    destination: Route
    select: Selector | None
    only: tuple[str, ...]
    drop: tuple[str, ...]
    chunks: tuple[Lengths, ...]
    shards: tuple[Lengths, ...]
    compressor: str | None
    zarr_format: str | None
    reencode: bool
    max_memory: int
    overwrite: bool
    resume: bool
    append: str | None
    round: bool
    update: bool
    durable: bool
    threads: int | None
    # Keeps a worker from taking a later copy with the same settings for this one.
    run: str = field(default_factory=lambda: uuid.uuid4().hex)


def copy(
    source: "Where | ArrayLike",
    destination: Where,
    *,
    node: str = "",
    select: Select | None = None,
    only: str | Iterable[str] | None = None,
    drop: str | Iterable[str] = (),
    chunks: Shape | Sequence[Shape] | None = None,
    shards: Shape | Sequence[Shape] | None = None,
    compressor: Codec | None = None,
    zarr_format: Literal[2, 3] | None = None,
    reencode: bool = False,
    max_memory: int | str = "1GiB",
    overwrite: bool = False,
    resume: bool = False,
    append: str | int | None = None,
    round: bool = False,
    update: bool = False,
    durable: bool = False,
    threads: int | None = None,
    client: "Client | None" = None,
    progress: ShowProgress = None,
    **options: Unpack[StoreOptions],
) -> None:
    """Copies a node and all below it, a `.npy` file, or anything with a `shape`, a `dtype` and slicing.

    The options are those of the command `zarrkit copy`. Those of a `Location` hold for the source. Those that say how
    to reach a service also hold for a destination that is given as a URL.

    What is not given stays as it is; `"none"` removes the shards or the compressor. A shape is a length for each axis
    or for some named dimensions, where -1 is the whole axis. A list of shapes serves arrays of several ranks, and the
    shards can be `"auto"`. A copy that is interrupted can be finished with `resume`.

    `select`, `only` and `drop` take a part of the source. `append` adds it to the end of the destination along that
    dimension, and `update` brings an earlier copy up to date.

    With a Dask `client`, its workers do the work, and `max_memory` and `threads` hold for each running task.
    """
    check_format(zarr_format)
    is_plain = isinstance(destination, str | os.PathLike)
    shared: Any = {name: it for name, it in options.items() if is_plain and name in SHARED_OPTIONS}
    target = writable(destination, "", shared)
    if not is_place(source):
        options = cast(StoreOptions, {name: it for name, it in options.items() if name not in shared})
    if update or append is not None:
        check_deletes(target, "an update" if update else "an append")
    if client is not None and not (is_place(source) and _are_paths(place(cast(Any, source), **options), target)):
        raise ArgumentError("a cluster's workers reach both stores by themselves: give each as a path or a URL")
    if client is not None and (append is not None or update):
        raise ArgumentError("an append or an update runs in this process, and takes no client")
    kept = () if only is None else names(only)
    if only is not None and not kept:
        raise ArgumentError("only needs at least one path")
    origin, route = source_route(source, node, options), reach(target, writes=True)
    check_apart(origin, route)
    check_not_appending(target, or_below=overwrite or update or append is not None)
    if client is not None and isinstance(origin, Location):
        # The workers open the source later, when a branch may have moved on.
        with contextlib.suppress(Error):
            origin = _open.open(origin).location
    settings = Settings(
        source=origin,
        is_import=not is_place(source),
        destination=route,
        select=selector(select) or None,
        only=kept,
        drop=names(drop),
        chunks=_shapes(chunks),
        shards=_shapes(shards),
        compressor=_compressor(compressor),
        zarr_format=str(zarr_format) if zarr_format is not None else _usual_format(route) if append is None else None,
        reencode=reencode,
        max_memory=_native.size(str(max_memory)),
        overwrite=overwrite,
        resume=resume,
        append=None if append is None else str(append),
        round=round,
        update=update,
        durable=durable,
        threads=threads,
    )
    with (
        watching(progress, "copying") as observer,
        writing(target),
        _updating(route) if update else contextlib.nullcontext(),
        contextlib.closing(_native.Plan(settings, budget(threads), observer)) as plan,
    ):
        for warning in plan.warnings:
            warnings.warn(warning, stacklevel=2)
        if client is None:
            plan.run(observer)
        else:
            _distribute(settings, plan.outline, client, observer)
            plan.finish(observer)


def _are_paths(*locations: Location) -> bool:
    return all(isinstance(location.store, str) for location in locations)


def _usual_format(destination: Route) -> str | None:
    return "3" if isinstance(destination, Adapted) and destination.is_icechunk else None


def _updating(destination: Route) -> contextlib.AbstractContextManager[None]:
    if not (isinstance(destination, Adapted) and destination.is_icechunk):
        return contextlib.nullcontext()
    from zarrkit._zarr_stores import keeping_chunks

    return keeping_chunks(destination.adapter)


def _compressor(given: Codec | None) -> str | None:
    return given if given is None or isinstance(given, str) else json.dumps(dict(codec_settings(given, None)))


def _shapes(given: Any) -> tuple[Lengths, ...]:
    if given is None:
        return ()
    are_several = isinstance(given, list | tuple) and any(isinstance(it, Sequence | Mapping) for it in given)
    return tuple(map(_lengths, given if are_several else [given]))


def _lengths(shape: Shape) -> Lengths:
    def length(given: int | None) -> int:
        if given is None:
            return WHOLE_AXIS
        if not (given == -1 or 0 < operator.index(given) < WHOLE_AXIS):
            raise ArgumentError(f"a length is 1 or more, or -1 for the whole axis, not {given}")
        return WHOLE_AXIS if given == -1 else int(given)

    if isinstance(shape, str):
        return shape
    if isinstance(shape, Mapping):
        return tuple((name, length(given)) for name, given in shape.items())
    if not isinstance(shape, Iterable):
        raise ArgumentError(f"a shape has a length for each axis, or for some by name, unlike {shape!r}")
    return tuple(map(length, shape))


def rounds(outline: Outline, most: int) -> Iterator[list[tuple[int, range]]]:
    """The first stage of every array, then the second, and so on, each cut into about `most` runs of tasks."""
    earlier: Counter[str] = Counter()
    stages: dict[int, list[tuple[int, int]]] = {}
    for stage, (array, count) in enumerate(outline):
        stages.setdefault(earlier[array], []).append((stage, count))
        earlier[array] += 1
    for together in stages.values():
        step = max(1, -(-sum(count for _, count in together) // most))
        yield [(stage, range(count)[at : at + step]) for stage, count in together for at in range(0, count, step)]


def _distribute(settings: Settings, outline: Outline, client: Any, observer: Observer) -> None:
    from distributed import as_completed

    most = max(DASK_TASKS, 4 * sum(client.nthreads().values()))
    done, total = 0, sum(count for _, count in outline)
    for runs in rounds(outline, most):
        counts = {f"zarrkit-copy-{settings.run}-{stage}-{tasks.start}": len(tasks) for stage, tasks in runs}
        # A future is dropped once it is done, or Dask would run it again if its worker died.
        pending = as_completed(
            client.map(
                _run_tasks,
                [_Run(settings, stage, outline[stage], tasks) for stage, tasks in runs],
                key=list(counts),
            )
        )
        try:
            for future in pending:
                if future.status != "finished":
                    future.result()
                future.release()
                done += counts[future.key]
                observer(done, total, "tasks")
        except BaseException:
            client.cancel([*pending.futures])
            # Dask cannot stop a task that has begun. A worker that does not answer must not hide the first error.
            with contextlib.suppress(Exception):
                client.run(_stop, settings, on_error="ignore")
            raise


@dataclass(frozen=True)
class _Run:
    settings: Settings
    stage: int
    expected: tuple[str, int]
    tasks: range


@per_process
def _joined(settings: Settings) -> "_Joined":
    return _Joined(settings)


class _Joined:
    """A worker's view of a copy, which its threads work out once."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._state = settings, threading.Condition()
        self._found: tuple[_native.Stages, Outline] | None = None
        self._running, self._is_stopped = 0, False

    def run(self, run: _Run) -> None:
        with self._state:
            if self._is_stopped:
                raise Error("the copy has been stopped")
            if self._found is None:
                stages = _native.Stages(self._settings, budget(self._settings.threads))
                self._found = (stages, stages.outline)
            stages, outline = self._found
            if outline[run.stage : run.stage + 1] != [run.expected]:
                raise ArgumentError(
                    "this worker plans the copy differently: the source has changed, or its zarrkit is another"
                )
            self._running += 1
        try:
            stages.run(run.stage, run.tasks.start, run.tasks.stop)
        finally:
            with self._state:
                self._running -= 1
                self._state.notify_all()

    def stop(self) -> None:
        """Waits for the tasks that have begun, and lets no more begin."""
        with self._state:
            self._is_stopped = True
            self._state.wait_for(lambda: not self._running)


def _run_tasks(run: _Run) -> None:
    with _JOINING:
        joined = _joined(run.settings)
    joined.run(run)


async def _stop(settings: Settings) -> None:
    with _JOINING:
        joined = _joined(settings)
    await asyncio.to_thread(joined.stop)
