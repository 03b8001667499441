"""The conformance suite's adapter for `zarrkit.open`."""

import numpy as np
import zarrkit
from goldens.elements import v3_type
from numpy_adapter import if_json, serve, values


def numpy_index(selection):
    if selection is None:
        return ...
    if "points" in selection:
        return tuple(np.transpose(selection["points"]))
    axes = [slice(a["start"], a["stop"], a["step"]) if isinstance(a, dict) else a for a in selection["axes"]]
    if not any(isinstance(axis, list) for axis in axes):
        return (*axes, ...)
    kept = [np.arange(a.start, a.stop, a.step) if isinstance(a, slice) else a for a in axes if not isinstance(a, int)]
    crossed = iter(np.ix_(*kept))
    return tuple(axis if isinstance(axis, int) else next(crossed) for axis in axes)


def read(request):
    node = zarrkit.open(request["store"], request["node"])
    return {} if isinstance(node, zarrkit.Group) else values(node[numpy_index(request.get("selection"))], node.dtype)


def describe(request):
    node = zarrkit.open(request["store"], request["node"])
    if isinstance(node, zarrkit.Group):
        return {"attributes": if_json(node.attrs), "children": list(node)}
    # NumPy holds several of the suite's types alike.
    is_ambiguous = node.dtype.kind in "OT" or node.dtype.names == ("real", "imag")
    return {
        "attributes": if_json(node.attrs),
        "data_type": None if is_ambiguous else v3_type(node.dtype),
        "dimension_names": node.dimension_names,
    }


serve("zarrkit.open", zarrkit.__version__, read=read, describe=describe)
