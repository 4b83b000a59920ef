"""The service keeps to its OpenAPI document, and the docs' client examples work."""

import json
import re
import subprocess
import sys
from pathlib import Path

from tests.servers import ONCOSERVE
from tests.service.samples import logged, predict

ROOT = Path(__file__).parents[2]


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_schemathesis_finds_nothing(database, serve, tmp_path):
    server = serve()
    # Most routes would otherwise only ever answer 404.
    known = {"prediction_id": predict(server.http)["id"], "name": "malignancy"}
    parameters = "".join(f'"path.{name}" = "{value}"\n' for name, value in known.items())
    (tmp_path / "schemathesis.toml").write_text(f"[parameters]\n{parameters}")
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"),
        *("--header", f"Authorization: Bearer {server.key}", "--checks", "all"),
        # No schema can say that a file must hold probes.
        *("--exclude-checks", "positive_data_acceptance"),
        *("--phases", "examples,coverage,fuzzing", "--max-examples", "10", "--seed", "0"),
    ]

    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert ended.returncode == 0, ended.stdout


def shortened(answer, like):
    if isinstance(like, list):
        return [shortened(*pair) for pair in zip(answer, like, strict=True)]
    return (
        {k: shortened(answer[k], v) for k, v in like.items()} if isinstance(like, dict) else answer
    )


def test_the_readmes_example_gives_the_answer_that_it_shows(serve):
    server = serve()
    line = code_blocks("README.md", "sh")[1].replace(".venv/bin/oncoserve", ONCOSERVE)
    shown = json.loads(code_blocks("README.md", "json")[0])

    answer = subprocess.check_output(
        ["sh", "-c", line.replace("http://127.0.0.1:8000", server.url)], cwd=ROOT
    )

    assert shortened(json.loads(answer), shown) == shown


def test_the_client_examples_run(serve, command):
    server = serve()
    environment = server.environment | {
        "URL": server.url,
        "KEY": command("keys", "create", "lims").strip(),
    }

    def run(*arguments):
        return subprocess.check_output(arguments, cwd=ROOT, env=environment, text=True)

    curl = json.loads(run("sh", "-c", code_blocks("docs/lims.md", "sh")[0]))
    python = run(sys.executable, "-c", code_blocks("docs/lims.md", "python")[0])

    assert curl["predictions"] == logged(server.http, order_id="ORD-7")
    assert curl["predictions"][0]["metadata"] == {"ward": "7B"}
    assert "malignancy tumour" in python
    assert logged(server.http, order_id="ORD-8")
