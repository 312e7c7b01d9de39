"""The one exception that users are meant to catch."""


class InputError(ValueError):
    """Something is wrong with what the user gave. The message is one line and names the cause."""
