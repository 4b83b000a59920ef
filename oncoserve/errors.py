"""Errors whose messages are written for users. The service maps them to statuses."""


class OncoserveError(Exception):
    """Base of every error that a user can act on."""


class InputError(OncoserveError):
    """The input can't be read, or can't be scored."""

    def __init__(self, cause: str, *, line: int | None = None) -> None:
        super().__init__(cause if line is None else f"Line {line}: {cause}")
        self.line = line


class LimitError(InputError):
    """The input is past a stated limit."""


class NotFoundError(OncoserveError):
    """No model or prediction has this name."""


class BundleError(OncoserveError):
    """A model bundle is broken, or can't be installed."""


def quoted(text: str) -> str:
    """Users' text for a message: cut short, with control characters escaped."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
