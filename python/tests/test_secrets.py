"""What is shown or pickled has no secret that it need not have."""

import logging
import os
import pickle
import traceback
from pathlib import Path

import dask.array
import pytest
import zarr
import zarrkit
from support import numbers, web_server

SECRET = "hunter2"


@pytest.mark.parametrize(
    "url",
    [
        f"https://me:{SECRET}@host/a",
        f"https://me:{SECRET}?#@host/a",
        f"https://me:@/{SECRET}@host/a",
        f"https://host/a?token={SECRET}",
        f"https://host/a?user=me@host&token={SECRET}",
        f"https://host/a#{SECRET}",
        f"zip::https://me:{SECRET}@host/a",
        f"az://container/a?sig={SECRET}",
    ],
)
def test_a_location_shows_no_secret(url):
    assert SECRET not in repr(zarrkit.Location(url, endpoint_url=url, variables={"AWS_SESSION_TOKEN": SECRET}))


def test_a_location_shows_the_rest():
    assert repr(zarrkit.Location("https://me:pw@host/a?b", "c")) == "Location('https://host/a', 'c')"
    assert repr(zarrkit.Location("/data/a@b?")) == "Location('/data/a@b?', '')"


def test_nodes_tasks_logs_and_failures_show_no_secret(tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    zarr.create_array(tmp_path, name="a", data=numbers(4), chunks=(2,))
    (tmp_path / "a/c/1").write_bytes(b"damaged")
    with web_server(tmp_path) as plain:
        url = f"{plain.replace('://', f'://me:{SECRET}@')}/?token={SECRET}"
        array = zarrkit.open(url, "a")
        lazy = dask.array.from_array(array, chunks=2)
        shown = [array, zarrkit.open(url), lazy, dict(lazy.dask), zarrkit.validate(array.location, data=True)]
        for fail in [
            lazy.compute,
            lambda: zarrkit.open(url, "absent"),
            lambda: zarrkit.open(Path(url)),
            lambda: zarrkit.copy(array.location, url),
            lambda: zarrkit.copy(array.location, tmp_path / "copy", reencode=True),
            lambda: zarrkit.open(zarrkit.Location("s3://bucket/a", endpoint_url=url)),
        ]:
            with pytest.raises(zarrkit.Error) as caught:
                fail()
            shown.append(traceback.format_exception(caught.value))
    assert SECRET not in repr(shown) + caplog.text


def test_a_pickle_has_only_the_credentials_that_were_passed_in(s3):
    secret = os.environ["AWS_SECRET_ACCESS_KEY"]
    array = zarr.create_array(s3, name="a", data=numbers(4))
    handles = [array, zarrkit.open(s3), zarrkit.open(s3)["a"]]
    assert secret.encode() not in pickle.dumps(handles)
    passed = zarrkit.open(zarrkit.Location(s3, "a", variables={"AWS_SECRET_ACCESS_KEY": secret}))
    assert pickle.loads(pickle.dumps(passed)).location.variables == {"AWS_SECRET_ACCESS_KEY": secret}
