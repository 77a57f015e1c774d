"""What the viewer knows, as plain objects. No Qt."""
