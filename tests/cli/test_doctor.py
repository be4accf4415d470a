import getpass
import hashlib
import json

from scrubline import cli
from scrubline.library.doctor import check_files
from scrubline.models.packs import Role, open_pack


def write_pack(folder, content, hashed):
    folder.mkdir(parents=True)
    (folder / "model.onnx").write_bytes(content)
    hashes = {"model.onnx": hashlib.sha256(hashed).hexdigest()}
    (folder / "manifest.json").write_text(json.dumps({"source": "Secret", "licence": "Secret", "sha256": hashes}))


def test_each_fault_is_found_and_nothing_is_named(tmp_path, monkeypatch, capfd, models):
    folder = tmp_path / "Secret models"
    write_pack(folder / "people", b"not a network", hashed=b"not a network")
    write_pack(folder / "frames", b"changed", hashed=b"as built")
    (folder / "lettering").symlink_to(open_pack(Role.LETTERING).folder)
    monkeypatch.setenv("SCRUBLINE_MODELS", str(folder))

    assert cli.main(["doctor", "--library", str(tmp_path / "Secret library")], lambda _: 0) == 1
    out, err = capfd.readouterr()
    lines = {line[7:24].strip(): line for line in out.splitlines()}
    assert all(lines[subject].startswith("ok") for subject in ("Memory", "Video", "Model lettering"))
    assert "FAILED" in lines["Model people"] and "did not run" in lines["Model people"]
    assert "damaged" in lines["Model frames"] and "not installed" in lines["Model speech"]
    assert "Model vlm" not in lines and "Model people" in err
    assert not any(word in out + err for word in ("Secret", str(tmp_path), ".onnx", f"{getpass.getuser()}/"))
    assert not (tmp_path / "Secret library").exists()


def test_a_bundle_is_held_to_its_hashes(tmp_path):
    assert not check_files(tmp_path)[0]
    (tmp_path / "a b").write_bytes(b"x")
    digest = hashlib.sha256(b"x").hexdigest()
    (tmp_path / "SHA256SUMS").write_text(f"{digest}  a b\n{digest}  models/replaced\n")
    assert check_files(tmp_path) == (True, "1 match their hashes")
    (tmp_path / "a b").write_bytes(b"y")
    assert not check_files(tmp_path)[0]
    for damaged in (b"", b"\xff\xfe", b"no hash here"):
        (tmp_path / "SHA256SUMS").write_bytes(damaged)
        assert not check_files(tmp_path)[0]
