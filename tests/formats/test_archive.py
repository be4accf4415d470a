import hashlib
import json
import pickle
import stat
import warnings
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubline.domain.errors import FormatError, ModelError
from scrubline.formats import archive as archives
from scrubline.formats.archive import Kind, open_archive, write_archive
from scrubline.formats.model_file import MODELS, install_models
from scrubline.jobs.progress import ignore_progress
from scrubline.models.packs import Role, open_pack, recipe

PLAIN = Kind("a test", ".zip", 10**7, 5)
HASHED = replace(PLAIN, hashed=True)


def write_zip(path, *members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive, warnings.catch_warnings(action="ignore"):
        for name, data in members:
            archive.writestr(name, data)
    return path


def read_all(path, kind=PLAIN):
    with open_archive(path, kind) as archive:
        return {name: archive.read(name, 10**7) for name in archive.sizes}


def link():
    member = zipfile.ZipInfo("a")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize(
    ("cause", "names"),
    [
        *(("outside its folder", [name]) for name in ("../a", "a/../../b", "/a", "C:/a", "c:a", "..\\a", "\\\\a\\b")),
        *(("Windows", [name]) for name in ("NUL", "a/com1.txt", "aux /a", "ab:c", "a.", "a\\b", "a\n")),
        *(("can run code", [name]) for name in ("a.pkl", "a.PT", "a/b.py", "a.dll")),
        *(("twice", names) for names in (["a", "a"], ["a", "A"], ["\u00e9", "e\u0301"])),
        ("a link", [link()]),
        ("folders deep", ["a/b/c/d/e"]),
        ("200 characters", ["a" * 201]),
        ("more than 5 files", "abcdef"),
    ],
)
def test_what_could_leave_its_folder_or_run_is_refused(tmp_path, cause, names):
    with pytest.raises(FormatError, match=cause):
        read_all(write_zip(tmp_path / "a.zip", *((name, "x") for name in names)))


def test_limits_are_met_before_anything_is_unpacked(tmp_path, monkeypatch):
    with pytest.raises(FormatError, match="more than 10 MB"):
        read_all(write_zip(tmp_path / "a.zip", ("a", bytes(10**7 + 1))))
    with pytest.raises(FormatError, match="other than Deflate"):
        read_all(write_zip(tmp_path / "a.zip", ("a", "x"), method=zipfile.ZIP_BZIP2))
    with pytest.raises(FormatError, match="more than 5 files"):
        read_all(write_zip(tmp_path / "a.zip", *((f"{n:060000}", "") for n in range(40))))
    monkeypatch.setattr(archives, "FREE_EXPANSION_BYTES", 1000)
    with pytest.raises(FormatError, match="20 times its own size"):
        read_all(write_zip(tmp_path / "a.zip", ("a", bytes(10**5))))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**6), st.integers(0, 255), st.booleans())
def test_a_damaged_file_is_refused_or_reads_the_same(tmp_path_factory, place, byte, cut):
    members, path = {"a.json": b"[1, 2, 3]", "b/c": b"numbers"}, tmp_path_factory.getbasetemp() / "damaged.zip"
    write_archive(path, HASHED, members.items())
    data = bytearray(path.read_bytes())
    data[place % len(data)] = byte
    path.write_bytes(data[: place % len(data)] if cut else data)
    with suppress(FormatError):
        assert read_all(path, HASHED) == members


def pack(role, files, **fields):
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    manifest = json.dumps({"source": "test", "licence": "none", "sha256": hashes, **fields}).encode()
    return [(f"{role}/{name}", data) for name, data in {"manifest.json": manifest, **files}.items()]


@pytest.fixture
def install(tmp_path, monkeypatch):
    def run(*members):
        write_archive(file := tmp_path / "in.scrubline-models", MODELS, members)
        return install_models(file, ignore_progress)

    monkeypatch.setenv("SCRUBLINE_MODELS", str(tmp_path / "models"))
    run(*pack("frames", {"model.onnx": b"old"}, recipe=recipe(Role.FRAMES)), *pack("vlm", {"a.safetensors": b"old"}))
    return run


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/**/*")}


def test_models_travel_whole(install, library, tmp_path, monkeypatch):
    out = tmp_path / "a.scrubline-models"
    assert library.export_models(out) == [Role.FRAMES, Role.VLM]
    with pytest.raises(ModelError, match="not a role"):
        library.export_models(out, ["framez"])
    monkeypatch.setenv("SCRUBLINE_MODELS", str(tmp_path / "other"))
    install_models(out, ignore_progress)
    assert contents(tmp_path / "other") == contents(tmp_path / "models")
    assert open_pack(Role.FRAMES, verify=True).key == recipe(Role.FRAMES)
    (tmp_path / "other" / "vlm" / "a.safetensors").write_bytes(b"bad")
    with pytest.raises(ModelError, match="damaged"):
        library.export_models(out)


def test_one_bad_pack_replaces_none(install, tmp_path, monkeypatch):
    before, good = contents(tmp_path / "models"), pack("frames", {"model.onnx": b"new"}, recipe=recipe(Role.FRAMES))
    faults = {
        "own code": pack("vlm", {"config.json": b'{"text": {"auto_map": {}}}'}),
        "model's own": pack("vlm", {"config.json": b'{"attn_implementation": "some/kernel"}'}),
        "outside its pack": pack("vlm", {"a.index.json": b'{"weight_map": {"a": "../b.bin"}}'}),
        "not plain data": pack("vlm", {"pytorch_model.bin": b"x"}),
        "is a pickle": pack("speech", {"model.bin": pickle.dumps([])}),
        "another version": pack("text", {"model.onnx": b"x"}, recipe="0123"),
        "manifest lists": [pack("vlm", {"a.txt": b"x"})[0], ("vlm/a.txt", b"y")],
        "other than the model packs": [("else/a.txt", b"x")],
    }
    for cause, members in faults.items():
        with pytest.raises(FormatError, match=cause):
            install(*good, *members)
    write_archive(file := tmp_path / "b.scrubline-models", MODELS, good)
    write_zip(file, *((name, data.replace(b"new", b"wen")) for name, data in read_all(file).items()))
    with pytest.raises(FormatError, match="was changed"):
        install_models(file, ignore_progress)

    def rename(path, target, real=Path.rename):
        if path == tmp_path / "models" / "vlm":
            raise PermissionError(13, "In use")
        return real(path, target)

    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(ModelError, match="left as they were: In use"):
        install(*good, *pack("vlm", {"a.safetensors": b"new"}))
    assert contents(tmp_path / "models") == before
