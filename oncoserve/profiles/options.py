"""What a caller asks of a reader."""

from dataclasses import dataclass, field

from oncoserve.errors import LimitError
from oncoserve.limits import Budget
from oncoserve.profiles.probes import ProbeSet
from schemas.methylation import Scale


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    probes: ProbeSet | None = None  # None reads every CpG.
    scale: Scale | None = None  # None takes the header's word, or else betas.
    budget: Budget = field(default_factory=Budget)

    @property
    def exact_ids(self) -> frozenset[str]:
        """Ids that are known, with no further look, to be well formed and wanted."""
        return self.probes.ids if self.probes else frozenset()

    def wants(self, cpg: str) -> bool:
        return self.probes is None or cpg in self.probes.ids

    def check_sample_count(self, n_samples: int) -> None:
        if n_samples > self.budget.limits.samples:
            raise LimitError(f"The input has over {self.budget.limits.samples:,} samples.")
