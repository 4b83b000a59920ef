"""FastAPI with pandas, pyarrow or pydantic. It has no keys, limits or checks."""

import numpy as np
from blake3 import blake3
from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from multipart import PushMultipartParser
from pydantic import BaseModel

from benchmarks.serving.model import PROBES
from benchmarks.serving.parsers import PARSERS
from benchmarks.serving.peer_log import answer

app = FastAPI()


class Sample(BaseModel):
    sample_id: str
    betas: dict[str, float | None]


@app.post("/pydantic")
async def from_json(request: Request) -> JSONResponse:
    body = await request.body()

    def score() -> JSONResponse:
        # Faster than a `sample: Sample` parameter, for which FastAPI calls json.loads first.
        sample = Sample.model_validate_json(body)
        betas = np.array([[sample.betas.get(probe) for probe in PROBES]], np.float32)
        return JSONResponse(answer(body, [sample.sample_id], betas))

    return await run_in_threadpool(score)


@app.post("/digest")
async def digest_alone(request: Request) -> JSONResponse:
    """The least that any server which logs its input's digest must do."""
    hasher = blake3()
    async for chunk in request.stream():
        hasher.update(chunk)
    return JSONResponse({"digest": hasher.hexdigest()})


@app.post("/{parser}")
async def from_table(
    request: Request, parser: str, comma: bool = False, suffixed: bool = False
) -> JSONResponse:
    body = await request.body()
    if boundary := request.headers.get("content-type", "").partition("boundary=")[2]:
        with PushMultipartParser(boundary) as form:
            body = b"".join(
                part for part in form.parse(body) if isinstance(part, bytes | bytearray)
            )

    def score() -> JSONResponse:
        samples = PARSERS[parser](
            body,
            delimiter="," if comma else "\t",
            gzipped=body.startswith(b"\x1f\x8b"),
            suffixed=suffixed,
        )
        return JSONResponse(answer(body, *samples))

    return await run_in_threadpool(score)
