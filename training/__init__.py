"""Offline training and ONNX export: the `oncoserve-train` command."""
