"""The job that teaches a model for ONNX, and measures it for its card."""
