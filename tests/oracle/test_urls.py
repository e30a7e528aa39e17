"""URLs, against web servers and an S3 server that the tests start on loopback."""

import json
import os
import threading
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
import xarray as xr
import zarr
from conftest import Ndc, assert_same, climate, files_in
from safetensors.numpy import save_file
from servers import Minio, self_signed, web_server

pytestmark = pytest.mark.filterwarnings("ignore")
NUMBERS = np.arange(60_000.0).reshape(6, -1)


@pytest.fixture
def ndc(tmp_path, monkeypatch):
    """Without the proxies and the credentials of whoever runs the tests."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    return Ndc({"HOME": str(tmp_path)})


def test_only_what_is_needed_is_fetched(ndc, rng):
    data = rng.random((200, 8000))
    np.save("a.npy", data)
    save_file({"w": data}, "a.safetensors")
    tifffile.imwrite("a.tif", data, tile=(16, 1024), compression="zlib")
    xr.Dataset({"w": (("y", "x"), data)}).to_netcdf("a.nc", format="NETCDF3_CLASSIC")
    zarr.create_array("a.zarr", data=data, chunks=(5, 8000))
    zarr.create_array("s.zarr", data=data, chunks=(5, 8000), shards=(100, 8000))
    with h5py.File("a.h5", "w") as file:
        file["plain"] = data
        file.create_dataset("w", data=data, chunks=(5, 8000), compression="gzip")
    addresses = ["a.npy", "a.safetensors:w", "a.tif", "a.nc:/w", "a.zarr", "s.zarr"]
    for address in [*addresses, "a.h5:/w", "a.h5:/plain"]:
        with web_server() as server:
            url = f"{server.url}/{address}"
            assert_same(ndc.array("x[107]", url), data[107])
            assert sum(server.sent) < data.nbytes / 8, address
            assert_same(ndc.array("x", url), data)
            ndc.run("diff", url, address)
            ndc.run("info", url)


def test_requests_overlap(ndc):
    zarr.create_array("a.zarr", data=np.ones((8, 300_000)), chunks=(1, 300_000))
    together = threading.Barrier(4, timeout=20)

    def wait_for_others(request):
        if "/c/" in request.path:
            together.wait()

    with web_server(wait_for_others) as server:
        assert ndc.array("sum(x)", f"{server.url}/a.zarr") == 8 * 300_000


@pytest.mark.parametrize("name", ["a.zarr", "a.npy", "a.tif", "a.nc:/w", "a.h5:/w"])
def test_the_requests_for_one_pixel_overlap(ndc, rng, name):
    data = rng.random((40, 80, 80))
    zarr.create_array("a.zarr", data=data, chunks=(1, 80, 80))
    np.save("a.npy", data)
    tifffile.imwrite("a.tif", data, compression="zlib")
    dataset = xr.Dataset({"w": (("t", "y", "x"), data)}, {"t": np.arange(40.0)})
    dataset.to_netcdf("a.nc", format="NETCDF3_CLASSIC", unlimited_dims=["t"])
    dataset.to_netcdf("a.h5", encoding={"w": {"zlib": True, "chunksizes": (1, 80, 80)}})
    waiting, counts = [], []

    def linger(request):
        waiting.append(None)
        counts.append(len(waiting))
        time.sleep(0.02)
        waiting.pop()

    with web_server(linger) as server:
        assert_same(ndc.array("x[:, 7, 9]", f"{server.url}/{name}"), data[:, 7, 9])
        assert max(counts) > 1
        server.interfere = lambda request: False
        assert_same(ndc.array("x[1::2, ::-3, 5:]", f"{server.url}/{name}"), data[1::2, ::-3, 5:])


@pytest.mark.parametrize("version", [2, 3])
def test_a_dataset_with_a_query(ndc, rng, version):
    want = climate(rng)
    want.to_zarr("a b.zarr", zarr_format=version)
    want.to_netcdf("a.nc")

    def needs_token(request):
        return not request.path.endswith("?token=hush") and request.answer(403)

    with web_server(needs_token) as server:
        for name in ["a%20b.zarr", "a b.zarr/", "a.nc"]:
            ndc.run("x", f"{server.url}/{name}?token=hush", "-o", "b.nc", "--replace")
            xr.testing.assert_equal(xr.load_dataset("b.nc"), want)
            assert b"hush" not in Path("b.nc").read_bytes()
        url = server.url.replace("//", "//me:hush@")
        for arguments in [["x.nothing"], ["info"], ["stats"], ["x.t", "--explain"]]:
            for name in ["a.nc", "none.nc"]:
                done = ndc.run(*arguments, f"{url}/{name}?token=hush", status=[0, 2])
                assert b"hush" not in done.stdout + done.stderr
        assert "hush" not in ndc.error(f"load('{url}/a.nc?token=hush').nothing")
        assert "read" in ndc.error("1", "-o", f"{server.url}/new.npy")


def test_only_a_404_is_a_missing_chunk(ndc):
    array = zarr.create_array("a.zarr", shape=(4,), chunks=(1,), dtype="i4", fill_value=9)
    array[:3] = [1, 2, 3]
    with web_server() as server:
        assert ndc.array("x", f"{server.url}/a.zarr").tolist() == [1, 2, 3, 9]
        assert "404" in ndc.error("x", f"{server.url}/none.npy")
    for status in [400, 403, 410, 204, 500]:
        with web_server(lambda r, status=status: "c/1" in r.path and r.answer(status)) as server:
            assert str(status) in ndc.error("sum(x)", f"{server.url}/a.zarr")


def test_passing_failures_are_retried(ndc):
    np.save("a.npy", NUMBERS)
    faults = ["cut", None, "hang up", 429, None, 503]

    def fail(request):
        fault = faults.pop() if faults else None
        request.close_connection = True
        if fault == "cut":
            return request.answer(206, b"wrong", {"Content-Length": 99})
        return fault == "hang up" or (fault and request.answer(fault))

    with web_server(fail) as server:
        assert_same(ndc.array("x", f"{server.url}/a.npy", "-j1"), NUMBERS)
    assert not faults


def test_a_server_without_ranges(ndc):
    np.save("a.npy", NUMBERS)
    with web_server(lambda request: request.headers.__delitem__("Range")) as server:
        assert_same(ndc.array("x[3:]", f"{server.url}/a.npy"), NUMBERS[3:])
        assert len(server.requests) == 1


@pytest.mark.parametrize("name", ["a.npy", "a.h5"])
def test_an_object_that_changes_is_noticed(ndc, name):
    np.save("a.npy", NUMBERS)
    with h5py.File("a.h5", "w") as file:
        file["w"] = NUMBERS
    with web_server(lambda request: os.utime(name, ns=(0, len(server.requests)))) as server:
        assert "changed" in ndc.error("sum(x)", f"{server.url}/{name}" + ":/w" * (name == "a.h5"))


def test_certificates_are_verified(ndc):
    np.save("a.npy", NUMBERS)
    with web_server() as plain, web_server(certificate=self_signed("own", "127.0.0.1")) as server:
        assert "certificate" in ndc.error("x", f"{server.url}/a.npy")
        ndc.environment["SSL_CERT_FILE"] = "own"
        assert_same(ndc.array("x", f"{server.url}/a.npy"), NUMBERS)
        server.interfere = lambda r: r.answer(302, headers={"Location": plain.url + r.path})
        assert "not safe" in ndc.error("x", f"{server.url}/a.npy")
        assert not plain.requests
    with web_server(certificate=self_signed("own", "127.0.0.2")) as server:
        assert "certificate" in ndc.error("x", f"{server.url}/a.npy")


def test_a_redirect_takes_no_secret_along(ndc):
    os.mkdir("bucket")
    np.save("bucket/a.npy", NUMBERS)
    with web_server() as other, web_server() as first:
        first.interfere = lambda r: r.answer(307, headers={"Location": other.url + r.path})
        ndc.environment |= {"AWS_ENDPOINT_URL": first.url, "AWS_SESSION_TOKEN": "hush"}
        ndc.environment |= {"AWS_ACCESS_KEY_ID": "hush", "AWS_SECRET_ACCESS_KEY": "hush"}
        for url in ["s3://bucket/a.npy", first.url.replace("//", "//me:hush@") + "/bucket/a.npy"]:
            assert_same(ndc.array("x", url), NUMBERS)
        assert all("Authorization" in headers for _, headers in first.requests)
        assert "hush" not in str(other.requests) and "Authorization" not in str(other.requests)
        local = Path("bucket/a.npy").absolute().as_uri()
        first.interfere = lambda r: r.answer(302, headers={"Location": local})
        assert "not safe" in ndc.error("x", "s3://bucket/a.npy")
        first.interfere = lambda r: r.answer(302, headers={"Location": r.path})
        assert "redirects" in ndc.error("x", "s3://bucket/a.npy")


def test_no_file_leads_to_a_url_or_from_one(ndc):
    with h5py.File("private.h5", "w") as file:
        file["w"] = NUMBERS
    save_file({"w": NUMBERS}, "private.safetensors")
    with web_server() as server:
        for kind, folder in [("local", server.url), ("remote", os.getcwd())]:
            with h5py.File(f"{kind}.h5", "w") as file:
                file["link"] = h5py.ExternalLink(f"{folder}/private.h5", "w")
                layout = h5py.VirtualLayout(NUMBERS.shape, "f8")
                layout[:] = h5py.VirtualSource(f"{folder}/private.h5", "w", NUMBERS.shape)
                file.create_virtual_dataset("virtual", layout)
                file.create_dataset(
                    "outside", (4,), "u1", external=[(f"{folder}/private.h5", 0, 4)]
                )
            index = {"weight_map": {"w": f"{folder}/private.safetensors"}}
            Path(f"{kind}.safetensors.index.json").write_text(json.dumps(index))
            prefix = f"{server.url}/" * (kind == "remote")
            for rest in ["h5:/link", "h5:/virtual", "h5:/outside", "safetensors.index.json:w"]:
                ndc.error("sum(x)", f"{prefix}{kind}.{rest}")
        assert "private" not in str(server.requests)


@pytest.fixture
def minio(tmp_path_factory):
    server = Minio(tmp_path_factory.mktemp("minio"))
    try:
        yield server
    finally:
        server.process.kill()
        server.process.wait()


def test_s3(ndc, rng, minio):
    want = climate(rng)
    want.to_zarr("run 1+a=b.zarr", consolidated=False)
    np.save("a.npy", NUMBERS)
    for bucket in ["private", "public"]:
        minio.make_bucket(bucket)
        for name, content in files_in(".").items():
            minio.put(f"{bucket}/{name}", content)
    rule = {"Effect": "Allow", "Principal": "*", "Action": ["s3:GetObject", "s3:ListBucket"]}
    rule["Resource"] = ["arn:aws:s3:::public", "arn:aws:s3:::public/*"]
    policy = {"Version": "2012-10-17", "Statement": [rule]}
    minio.put("public", json.dumps(policy).encode(), "policy=")

    def reads(bucket):
        assert_same(ndc.array("x[2:]", f"s3://{bucket}/a.npy"), NUMBERS[2:])
        ndc.run("diff", f"s3://{bucket}/run 1+a=b.zarr", "run 1+a=b.zarr")

    ndc.environment["AWS_ENDPOINT_URL"] = f"http://{minio.host}"
    reads("public")
    assert "403" in ndc.error("x", "s3://private/a.npy")
    os.mkdir(".aws")
    Path(".aws/credentials").write_text(
        f"\ufeff[work]\r\naws_access_key_id = '{minio.key_id}'  # mine\r\n"
        f"aws_secret_access_key={minio.secret}\r\n"
    )
    ndc.environment["AWS_PROFILE"] = "work"
    reads("private")
    ndc.environment |= {"AWS_ACCESS_KEY_ID": minio.key_id, "AWS_SECRET_ACCESS_KEY": "wrong hush"}
    message = ndc.error("x", "s3://private/a.npy")
    assert "SignatureDoesNotMatch" in message and "hush" not in message
    ndc.environment["AWS_SECRET_ACCESS_KEY"] = minio.secret
    reads("private")
    assert "404" in ndc.error("x", "s3://private/none.npy")
