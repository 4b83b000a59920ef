"""Why a record gets no call."""

from schemas.sequence import Reference


class NoCall(Exception):
    """One record's refusal; the rest of its batch goes on."""

    def __init__(self, reason: str, message: str, reference: Reference | None = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.reference = reference
