"""Tasks: everything between a clip and a network's tensors, and the way back."""
