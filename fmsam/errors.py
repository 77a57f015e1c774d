"""The one exception that users are meant to read."""


class FmsamError(Exception):
    """A problem that the user can fix. The message names the file or option, and the cause."""
