"""An error that is the service's own, and so knows its HTTP status."""

from oncoserve.errors import OncoserveError


class Refusal(OncoserveError):
    def __init__(self, status: int, detail: str, *, retry_after: int | None = None) -> None:
        super().__init__(detail)
        self.status = status
        self.retry_after = retry_after
