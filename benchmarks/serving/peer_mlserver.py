"""An MLServer runtime. It takes a table as one string, or betas that the client has aligned."""

import asyncio
import json

import numpy as np
from mlserver import MLModel
from mlserver.codecs import StringCodec
from mlserver.types import InferenceRequest, InferenceResponse

from benchmarks.serving.parsers import with_pyarrow
from benchmarks.serving.peer_log import answer


class Runtime(MLModel):
    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        text = await asyncio.to_thread(_score, payload)
        return InferenceResponse(
            model_name=self.name,
            outputs=[StringCodec.encode_output("answer", [text], use_bytes=False)],
        )


def _score(payload: InferenceRequest) -> str:
    [given] = payload.inputs
    if given.datatype == "FP32":
        betas = np.array(given.data.root, np.float32).reshape(given.shape)
        return json.dumps(answer(betas.tobytes(), ["S1"], betas))
    body = given.data[0].encode()
    samples = with_pyarrow(body, delimiter="\t", gzipped=False, suffixed=given.name == "suffixed")
    return json.dumps(answer(body, *samples))
