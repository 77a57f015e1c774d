"""From a clip and a model to a forecast."""
