"""What a caller asks of a reader."""

from dataclasses import dataclass

from oncoserve.errors import LimitError
from oncoserve.limits import REQUEST_LIMITS, Limits
from oncoserve.profiles.probes import ProbeSet
from schemas.methylation import Scale


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    probes: ProbeSet | None = None  # None reads every CpG.
    scale: Scale | None = None  # None takes the header's word, or else betas.
    limits: Limits = REQUEST_LIMITS

    def wants(self, cpg: str) -> bool:
        return self.probes is None or cpg in self.probes.ids

    def check_sample_count(self, n_samples: int) -> None:
        if n_samples > self.limits.samples:
            raise LimitError(f"The input has over {self.limits.samples:,} samples.")
