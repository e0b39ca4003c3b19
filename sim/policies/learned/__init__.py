"""Trained policies, run from ONNX without torch."""
