"""From clips and forecasts to pixels, videos and figures."""
