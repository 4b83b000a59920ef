"""Times oncoserve beside the servers that one would otherwise write. See docs/speed.md."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
