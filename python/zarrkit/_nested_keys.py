"""Version 2 arrays whose chunks have keys such as `0/0`, though their metadata names no separator.

zarr-python asks for `0.0`, so it would read only fill values, and write a second set of chunks beside the first.
"""

from zarrkit._adapter import wait
from zarrkit._call import Call
from zarrkit._errors import InvalidError

# How many names in the array's folder are looked at.
SAMPLE = 128


def refuse_nested_keys(call: Call) -> bool:
    """Raises if the keys are nested. Otherwise it tells whether that is now certain."""
    if call.store.supports_listing:
        for name in wait(call.loop, _first_names(call)):
            # With two axes or more, only a folder has such a name.
            if name.isdecimal() and not wait(call.loop, call.store.is_empty(call.key(name))):
                raise _refusal(call, f"{name}/")
        return True
    for place, *_ in call.items:
        name = place.path.rpartition("/")[2]
        if not name[0].isdecimal():
            break
        if call.get(place.path) is not None:
            return True
        if call.get(call.key(nested := name.replace(".", "/"))) is not None:
            raise _refusal(call, nested)
    return False


async def _first_names(call: Call) -> list[str]:
    names = []
    async for name in call.store.list_dir(call.path or ""):
        names.append(name)
        if len(names) == SAMPLE:
            break
    return names


def _refusal(call: Call, name: str) -> InvalidError:
    key = call.key(".zarray")
    error = InvalidError(
        f"{key!r}: there is no dimension_separator, so zarr-python misses chunks such as {call.key(name)!r}: "
        'add `"dimension_separator": "/"`, or use zarrkit.open'
    )
    error.key = key
    return error
