"""Text in, verdict out. No database and no HTTP."""

import os

# ONNX Runtime keeps a device id and reports to its maker, unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
