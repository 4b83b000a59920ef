"""The selectors' settings, each of which is an option of `select`."""

from dataclasses import dataclass

from oncoserve.errors import InputError

# Near the size of the paper's lists.
MAX_PROBES = 3000
MIN_DIFFERENCE = 0.15


@dataclass(frozen=True, kw_only=True)
class GaSettings:
    generations: int = 100
    inner_generations: int = 200
    population: int = 24
    repeats: int = 5
    candidates: int = 30_000  # The whole of a 27K array.
    min_probes: int | None = None

    def __post_init__(self) -> None:
        if self.population < 2:
            raise InputError("--population must be 2 or more.")

    def floor(self, n_candidates: int) -> int:
        """The fewest probes that a chromosome, and the common list, may have."""
        if self.min_probes is None:
            return min(max(100, n_candidates // 10), (n_candidates + 1) // 2)
        if self.min_probes > n_candidates:
            raise InputError(f"--min-probes is over the {n_candidates:,} usable probes.")
        return self.min_probes
