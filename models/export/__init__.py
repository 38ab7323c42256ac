"""A model that runs without terralabel: a backbone and a small head in one ONNX file."""
