"""Whole checkpoints, against safetensors and ml_dtypes."""

import json
import struct
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from conftest import assert_same
from safetensors import safe_open
from safetensors.numpy import load_file, save_file


@pytest.fixture
def models(ndc, rng):
    models = []
    for step in range(3):
        model = {f"layer{n}": rng.standard_normal((n, 50)).astype("bfloat16") for n in range(12)}
        model |= {"ids": np.arange(5), "mask": np.array([True, False]), "seen": np.array(step)}
        save_file(model, f"ck{step}.safetensors", {"format": "pt", "step": str(step)})
        models.append(model)
    return models


def assert_same_tensors(got, want):
    assert got.keys() == want.keys()
    for name, tensor in want.items():
        assert (got[name].dtype, got[name].shape) == (tensor.dtype, tensor.shape), name
        assert got[name].tobytes() == tensor.tobytes(), name


def test_arithmetic_goes_member_by_member(ndc, models):
    done = ndc.run("(a + b) / 2", "a=ck0.safetensors", "b=ck1.safetensors", "-o", "o.safetensors")
    assert "into floats: ids, mask, seen" in done.stderr.decode()
    want = {name: np.asarray((models[0][name] + models[1][name]) / 2) for name in models[0]}
    assert_same_tensors(load_file("o.safetensors"), want)
    with safe_open("o.safetensors", "np") as file:
        assert file.metadata() == {"format": "pt"}


def test_mean_passes_on_what_all_files_share(ndc, models):
    done = ndc.run("mean(x, 0)", "ck*.safetensors", "-o", "o.safetensors")
    assert "into floats: seen\n" in done.stderr.decode()
    want = models[0] | {"seen": np.array(1.0)}
    for name in (f"layer{n}" for n in range(12)):
        want[name] = np.mean([model[name].astype("f8") for model in models], 0).astype("bfloat16")
    assert_same_tensors(load_file("o.safetensors"), want)


def shards_of(index):
    listing = json.loads(Path(index).read_text())
    shards = {file: load_file(file) for file in listing["weight_map"].values()}
    assert sum(map(len, shards.values())) == len(listing["weight_map"])
    tensors = {name: shards[file][name] for name, file in listing["weight_map"].items()}
    assert listing["metadata"]["total_size"] == sum(each.nbytes for each in tensors.values())
    return shards, tensors


def test_shards(ndc, models):
    index = "m.safetensors.index.json"
    ndc.run("x", "ck0.safetensors", "-o", "m.safetensors", "--shard-size", "1K")
    shards, tensors = shards_of(index)
    assert_same_tensors(tensors, models[0])
    assert f"m-00001-of-{len(shards):05}.safetensors" in shards
    for file, shard in shards.items():
        assert len(shard) == 1 or sum(each.nbytes for each in shard.values()) <= 1024
        with safe_open(file, "np") as opened:
            assert opened.metadata() == {"format": "pt", "step": "0"}
    ndc.run("diff", index, "ck0.safetensors")
    for size in ["1K", "1K", "1M"]:
        ndc.run("x.ids + 1", index, "-o", f"{index}:ids", "--shard-size", size)
        assert {path.name for path in Path().glob("m*.safetensors")} == shards_of(index)[0].keys()
    assert_same_tensors(shards_of(index)[1], models[0] | {"ids": np.arange(5) + 3})


def raw_tensors(path):
    data = Path(path).read_bytes()
    size = struct.unpack("<Q", data[:8])[0]
    return {
        name: (entry["dtype"], entry["shape"], data[8 + size :][slice(*entry["data_offsets"])])
        for name, entry in json.loads(data[8 : 8 + size]).items()
    }


def test_other_floats_survive_a_copy(ndc, rng):
    readable = {"F8_E8M0": "e8m0fnu", "F8_E4M3FNUZ": "e4m3fnuz", "F8_E5M2FNUZ": "e5m2fnuz"}
    contents = dict.fromkeys([*readable, "F8_E4M3", "F8_E5M2"], bytes(range(256)))
    contents |= {"F4": rng.bytes(128), "F6_E2M3": rng.bytes(192), "F6_E3M2": rng.bytes(192)}
    header, end = {}, 0
    for code, data in contents.items():
        header[code] = {"dtype": code, "shape": [16, 16], "data_offsets": [end, end + len(data)]}
        end += len(data)
    text = json.dumps(header).encode()
    Path("a.safetensors").write_bytes(
        struct.pack("<Q", len(text)) + text + b"".join(contents.values())
    )
    ndc.run(
        "x.extra = 1; save('b.safetensors', x); del x.extra; x",
        "a.safetensors",
        "-o",
        "c.safetensors",
    )
    assert raw_tensors("c.safetensors") == raw_tensors("a.safetensors")
    with safe_open("b.safetensors", "np") as file:
        assert file.get_slice("F4").get_shape() == [16, 16]
    listed = {entry["path"]: entry for entry in ndc.json("info", "c.safetensors")}
    assert (listed["F6_E2M3"]["stored_as"], listed["F6_E2M3"]["shape"]) == ("F6_E2M3", [16, 16])
    assert "not read it" in ndc.error("x.F4[:2]", "c.safetensors", "-o", "d.safetensors")
    for code, name in readable.items():
        want = np.arange(256, dtype="u1").view(getattr(ml_dtypes, f"float8_{name}")).astype("f4")
        assert_same(ndc.array("x.T[::2]", f"c.safetensors:{code}"), want.reshape(16, 16).T[::2])


def test_an_edit_keeps_the_metadata_of_the_index(ndc):
    save_file({"a": np.ones(3, "f4")}, "one.safetensors")
    metadata = {"total_size": 12, "total_parameters": 3, "note": "kept"}
    index = Path("m.safetensors.index.json")
    index.write_text(json.dumps({"metadata": metadata, "weight_map": {"a": "one.safetensors"}}))
    ndc.run("ones(2, float32)", "-o", f"{index}:b")
    want = metadata | {"total_size": 20, "total_parameters": 5}
    assert json.loads(index.read_text())["metadata"] == want
