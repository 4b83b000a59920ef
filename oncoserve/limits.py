"""Limits on input, set above real use: a 96-sample EPICv2 matrix is about 1.7 GB as text."""

from dataclasses import dataclass

MIB = 1 << 20


@dataclass(frozen=True, kw_only=True)
class Limits:
    body_bytes: int = 4096 * MIB
    unpacked_bytes: int = 4096 * MIB
    json_bytes: int = 64 * MIB
    sheet_bytes: int = 4 * MIB
    line_bytes: int = 32 * MIB
    lines: int = 5_000_000
    samples: int = 10_000
    files: int = 500


REQUEST_LIMITS = Limits()
# A training cohort is the operator's own file, and all of TCGA is about 90 GB as text.
COHORT_LIMITS = Limits(unpacked_bytes=1 << 50, sheet_bytes=1 << 50, samples=1_000_000)
