"""What the races through the delaying proxy have in common."""

from typing import Any

import tensorstore

# The seconds that `cargo xtask bench` has the proxy add to each request.
ROUND_TRIP = 0.03
# zarrkit's default. tensorstore's own is 32.
REQUESTS_IN_FLIGHT = 64


def open_with_tensorstore(store: dict[str, Any], **more: Any) -> Any:
    limits = {f"{driver}_request_concurrency": {"limit": REQUESTS_IN_FLIGHT} for driver in ("http", "s3")}
    spec = {"driver": "zarr3", "kvstore": store, **more}
    return tensorstore.open(spec, context=tensorstore.Context(limits)).result()
