"""The domain library that training and serving share."""

import os

# onnxruntime reports to its makers unless this is set before its first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
