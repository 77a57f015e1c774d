"""Videos, figures and ONNX graphs, written with no window."""
