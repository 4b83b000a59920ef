"""FastAPI with pandas, pyarrow or pydantic. It has no keys, limits or checks."""

import numpy as np
from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.datastructures import UploadFile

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


@app.post("/{parser}")
async def from_table(
    request: Request, parser: str, comma: bool = False, suffixed: bool = False
) -> JSONResponse:
    if request.headers.get("content-type", "").startswith("multipart/"):
        async with request.form() as form:
            file = form["file"]
            assert isinstance(file, UploadFile)
            body = await file.read()
    else:
        body = await request.body()

    def score() -> JSONResponse:
        samples = PARSERS[parser](
            body,
            delimiter="," if comma else "\t",
            gzipped=body.startswith(b"\x1f\x8b"),
            suffixed=suffixed,
        )
        return JSONResponse(answer(body, *samples))

    return await run_in_threadpool(score)
