"""The widgets that are not panels."""
