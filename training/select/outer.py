"""The outer GA: a bit per probe. Its fitness is the best clustering that the inner GA finds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MOST_MUTATION = 0.05


class Child(NamedTuple):
    chromosome: NDArray[np.uint8]  # Packed bits.
    labels: NDArray[np.uint8] | None  # Its parent's best clustering, which the inner GA inherits.
    seed: int


class Score(NamedTuple):
    fitness: float
    labels: NDArray[np.uint8]


@dataclass(frozen=True, kw_only=True)
class Search:
    """One cancer type's search. With the betas, these decide the result."""

    n_probes: int
    min_probes: int
    n_generations: int
    n_inner_generations: int
    population: int
    n_repeats: int
    seed: tuple[int, ...]


class State(NamedTuple):
    """The repeats advance together. Each array starts with (n_repeats, population)."""

    chromosomes: NDArray[np.uint8]
    labels: NDArray[np.uint8]
    fitness: NDArray[np.float64]
    # (n_generations so far + 1, n_repeats, 3): best fitness, mean fitness, the best's probes.
    history: NDArray[np.float64]

    @property
    def generation(self) -> int:
        return len(self.history) - 1

    def best_probes(self) -> NDArray[np.intp]:
        best = np.unravel_index(self.fitness.argmax(), self.fitness.shape)
        return np.flatnonzero(np.unpackbits(self.chromosomes[best]))


def evolve(
    search: Search, score: Callable[[list[Child]], list[Score]], state: State | None = None
) -> Iterator[State]:
    """Yields each generation after `state`. Each has its own random stream, so a resumed search
    takes the same steps."""
    shape = (search.n_repeats, -1)
    for generation in range(0 if state is None else state.generation + 1, search.n_generations + 1):
        children: list[Child] = []
        for repeat in range(search.n_repeats):
            rng = np.random.default_rng([*search.seed, repeat, generation])
            children += (
                _founders(search, rng) if state is None else _breed(search, state, repeat, rng)
            )
        scores = score(children)
        fitness = np.reshape([s.fitness for s in scores], shape)
        chromosomes = np.reshape([c.chromosome for c in children], (*fitness.shape, -1))
        labels = np.reshape([s.labels for s in scores], (*fitness.shape, -1))
        history = np.empty((0, search.n_repeats, 3))
        if state is not None:
            history = state.history
            elite = np.arange(search.n_repeats)[:, None], state.fitness.argmax(1, keepdims=True)
            chromosomes = np.hstack([state.chromosomes[elite], chromosomes])
            labels = np.hstack([state.labels[elite], labels])
            fitness = np.hstack([state.fitness[elite], fitness])
        best = chromosomes[np.arange(search.n_repeats), fitness.argmax(axis=1)]
        figures = np.column_stack([fitness.max(1), fitness.mean(1), np.bitwise_count(best).sum(1)])
        state = State(chromosomes, labels, fitness, np.vstack([history, figures[None]]))
        yield state


def _founders(search: Search, rng: np.random.Generator) -> list[Child]:
    halves = (rng.random(search.n_probes) < 0.5 for _ in range(search.population))
    return [_child(bits, None, search, rng) for bits in halves]


def _breed(search: Search, state: State, repeat: int, rng: np.random.Generator) -> list[Child]:
    """All but the place that the elite takes."""
    fitness = state.fitness[repeat]
    parents = np.unpackbits(state.chromosomes[repeat], axis=1, count=search.n_probes).view(np.bool_)
    # Chromosomes differ by a few percent, so a wheel cut by raw fitness would be all but even.
    shares = (fitness - fitness.min()) ** 2 if np.ptp(fitness) else np.ones(len(fitness))
    most_mutation = MOST_MUTATION * (fitness.mean() / fitness.max() if fitness.max() else 1)
    children = []
    for one, two in rng.choice(len(shares), (search.population - 1, 2), p=shares / shares.sum()):
        cut = rng.integers(search.n_probes)
        bits = np.concatenate([parents[one, :cut], parents[two, cut:]])
        # Mostly small steps, which refine, and now and then a large one.
        n_flips = rng.binomial(search.n_probes, most_mutation * rng.random() ** 2)
        bits[rng.choice(search.n_probes, n_flips, replace=False)] ^= True
        closer = one if 2 * cut >= search.n_probes else two
        children.append(_child(bits, state.labels[repeat, closer], search, rng))
    return children


def _child(
    bits: NDArray[np.bool_],
    labels: NDArray[np.uint8] | None,
    search: Search,
    rng: np.random.Generator,
) -> Child:
    # The index is highest on one or two bimodal probes, so the search needs a floor.
    if (n_lacking := search.min_probes - np.count_nonzero(bits)) > 0:
        bits[rng.choice(np.flatnonzero(~bits), n_lacking, replace=False)] = True
    return Child(np.packbits(bits), labels, int(rng.integers(1 << 63)))
