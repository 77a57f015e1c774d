"""The `fmsam` command. Commands import their work lazily, so that `--help` is quick."""
