"""Limits on input, set above real use: a 96-sample EPICv2 matrix is about 1.7 GB as text."""

from dataclasses import dataclass

from oncoserve.errors import LimitError

MIB = 1 << 20
_NONE = 1 << 50

JSON_DEPTH = 32
# Betas pack about 3 to 1. Only a small file of gaps or round numbers comes near this.
PACKING_RATIO = 100
_UNPACKS_AT_ANY_RATIO = 256 * MIB


@dataclass(frozen=True, kw_only=True)
class Limits:
    # Of a request.
    body_bytes: int = 4096 * MIB
    unpacked_bytes: int = 4096 * MIB
    files: int = 500
    samples: int = 10_000
    values: int = 10_000_000  # Samples times the probes that the models read.
    parsed_rows: int = 2_000_000  # Those that the skim can't drop.
    parsed_bytes: int = 256 * MIB
    conversion_seconds: int = 30  # Of CPU, for workbooks and Parquet files.
    # Of a file.
    json_bytes: int = 64 * MIB
    sheet_bytes: int = 4 * MIB
    lines: int = 5_000_000
    line_bytes: int = 24 * MIB  # A sample's row of a whole array.
    row_bytes: int = 2 * MIB  # Any other line of a table.
    columns: int = 1_000_000
    conversion_bytes: int = 280 * MIB  # Of memory, for a workbook or a Parquet file.


REQUEST_LIMITS = Limits()
# For the command line. These are the operator's own files, and all of TCGA is 90 GB as text.
COHORT_LIMITS = Limits(
    unpacked_bytes=_NONE,
    files=1_000_000,
    samples=1_000_000,
    values=_NONE,
    parsed_rows=_NONE,
    parsed_bytes=_NONE,
    json_bytes=_NONE,
    sheet_bytes=_NONE,
    row_bytes=24 * MIB,
    conversion_bytes=_NONE,
    conversion_seconds=1 << 24,
)


class Budget:
    """What one request has used of its limits. More files do not buy it more work."""

    def __init__(self, limits: Limits = REQUEST_LIMITS) -> None:
        self.limits = limits
        self._sent = self._unpacked = self._files = self._values = self._rows = self._parsed = 0
        self.seconds_to_convert = float(limits.conversion_seconds)

    @property
    def room_to_unpack(self) -> int:
        by_ratio = max(_UNPACKS_AT_ANY_RATIO, PACKING_RATIO * self._sent)
        return min(self.limits.unpacked_bytes, by_ratio) - self._unpacked

    def receive(self, n_bytes: int) -> None:
        self._sent += n_bytes

    def check_room(self, n_bytes: int) -> None:
        if self._unpacked + n_bytes > self.limits.unpacked_bytes:
            most = self.limits.unpacked_bytes // MIB
            raise LimitError(f"The input unpacks to over {most} MiB.")
        if n_bytes > self.room_to_unpack:
            raise LimitError(f"The input unpacks to over {PACKING_RATIO} times its size.")

    def unpack(self, n_bytes: int) -> None:
        self.check_room(n_bytes)
        self._unpacked += n_bytes

    def open_file(self) -> None:
        self._files += 1
        if self._files > self.limits.files:
            raise LimitError(f"The input has over {self.limits.files:,} files.")

    def parse(self, n_rows: int, n_bytes: int = 0) -> None:
        self._rows += n_rows
        self._parsed += n_bytes
        if self._rows > self.limits.parsed_rows or self._parsed > self.limits.parsed_bytes:
            raise LimitError(
                f"The input has over {self.limits.parsed_rows:,} rows, or "
                f"{self.limits.parsed_bytes // MIB} MiB, that are irregular or hold a probe of a "
                "model. Send it in parts."
            )

    def keep(self, n_values: int) -> None:
        self._values += n_values
        if self._values > self.limits.values:
            raise LimitError(
                f"The input has over {self.limits.values:,} values of the models' probes. "
                "Send fewer samples at a time."
            )
