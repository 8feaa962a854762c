"""Makes the deltas in rag/models/onnx/deltas. data/README.md describes the data."""
