"""What a caller asks of a reader."""

from collections.abc import Collection
from dataclasses import dataclass, field

from oncoserve.errors import LimitError
from oncoserve.limits import Budget
from oncoserve.profiles.probes import CPG_IDS, ProbeSet
from schemas.methylation import Scale


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    probes: ProbeSet | None = None  # None reads every CpG.
    scale: Scale | None = None  # None takes the header's word, or else betas.
    budget: Budget = field(default_factory=Budget)

    @property
    def listed_ids(self) -> frozenset[str]:
        """A cell that is one of these is wanted, and needs no other check."""
        return self.probes.ids if self.probes else frozenset()

    def wants(self, cpg: str) -> bool:
        return self.probes is None or cpg in self.probes.ids

    def wants_all(self, probe_ids: Collection[str]) -> bool:
        """A quick test of many. It may say no to ids that are only spelt in an unusual way."""
        if self.probes is None:
            text = "\n".join(probe_ids)
            return text.count("\n") == len(probe_ids) - 1 and CPG_IDS.fullmatch(text) is not None
        return self.probes.ids.issuperset(probe_ids)

    def check_sample_count(self, n_samples: int) -> None:
        if n_samples > self.budget.limits.samples:
            raise LimitError(f"The input has over {self.budget.limits.samples:,} samples.")
