"""Adding, replacing and refusing bundles."""

import json
import os

import pytest

from tests.servers import eventually
from tests.service.samples import acknowledged, load, post, predict, write_bundle


def test_a_new_version_goes_live_on_every_replica_and_drops_nothing(
    database, serve, command, tmp_path
):
    near = serve()
    # SQLite is for one machine.
    far = serve(home=tmp_path / "another machine") if database == "postgresql" else serve()
    far.http.headers = near.http.headers
    command("models", "add", write_bundle(tmp_path / "v9", version="9"))
    eventually(lambda: predict(far.http)["model"]["version"] == "9")
    old = predict(far.http)

    with load(far, 2) as responses:
        eventually(lambda: responses)
        command("models", "add", write_bundle(tmp_path / "v10", version="10"))
        eventually(lambda: acknowledged(responses[-1:])[0]["model"]["version"] == "10")

    assert {response and response.status_code for response in responses} == {200}
    eventually(lambda: predict(near.http)["model"]["version"] == "10")
    command("models", "remove", "malignancy", "9")
    command("models", "remove", "malignancy", "10")
    eventually(lambda: predict(near.http)["model"]["version"] == "1")
    assert "malignancy   1 " in command("models", "list")
    for rendering in ("drivers", "report.html"):
        assert near.http.get(f"/v1/predictions/{old['id']}/{rendering}").status_code == 200


def test_a_version_never_changes(command, tmp_path):
    command("models", "add", write_bundle(tmp_path / "a", name="own", seed=1))
    command("models", "add", tmp_path / "a")

    for name in ("own", "malignancy"):
        changed = write_bundle(tmp_path / "b", name=name, seed=2)
        assert "never changes" in command("models", "add", changed, fails=True)


def edit_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def link_graph(folder):
    (folder / "model.onnx").rename(folder.parent / "elsewhere")
    (folder / "model.onnx").symlink_to(folder.parent / "elsewhere")


def make_pipe(folder):
    (folder / "model.onnx").unlink()
    os.mkfifo(folder / "model.onnx")


DAMAGE = {
    "checksum": lambda folder: (folder / "model.onnx").write_bytes(b"cut"),
    "upgrade oncoserve": lambda folder: edit_manifest(folder, format_version=2),
    "checksums": lambda folder: edit_manifest(folder, checksums={"../x.onnx": "0"}),
    "name": lambda folder: edit_manifest(folder, name="../../x"),
    "does not run": lambda folder: edit_manifest(folder, probes=["cg00000029"], class_means={}),
    "not a plain file": link_graph,
    "model.onnx is not a plain": make_pipe,
    "manifest.json": lambda folder: (folder / "manifest.json").write_text("[" * 100_000),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_broken_bundle_is_refused_by_name_and_the_others_serve(
    cause, home, start_app, command, caplog
):
    folder = write_bundle(home / "models/broken/1", name="broken")
    DAMAGE[cause](folder)

    assert cause in command("models", "add", folder, fails=True)
    http = start_app()

    assert "The model broken version 1 is not served" in caplog.text
    assert post(http, model="broken").status_code == 404
    assert predict(http)["label"] == "tumour"
