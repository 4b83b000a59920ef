"""The inner GA: how well can the samples be clustered on a chromosome's probes?"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from training.select import clusterings
from training.select.clusterings import Clustering, Floats, Ints
from training.select.gram import Grams
from training.select.outer import Child, Score

POPULATION = 12
CROSSOVER_RATE = 0.3
MOST_MUTATION = 0.1
_MOST_CLUSTERS = 6
_LEAST_MEAN_SIZE = 3
LEAST_SAMPLES = 2 * _LEAST_MEAN_SIZE


@dataclass(frozen=True)
class Draws:
    """All of a run's random numbers, so that another implementation can take the same steps."""

    centres: Ints  # (POPULATION, most clusters): distinct samples.
    n_clusters: Ints  # (POPULATION,)
    steps: Floats  # (n_generations, POPULATION, 9), from 0 to 1.

    @classmethod
    def of(cls, seed: int, n_samples: int, n_generations: int) -> "Draws":
        rng = np.random.default_rng(seed)
        most = min(_MOST_CLUSTERS, n_samples // _LEAST_MEAN_SIZE)
        return cls(
            np.ascontiguousarray(rng.random((POPULATION, n_samples)).argsort()[:, :most]),
            rng.integers(2, most, POPULATION, endpoint=True),
            rng.random((n_generations, POPULATION, 9)),
        )


class Scorer:
    """Runs the inner GA for the outer GA's children. `levels` is (n_probes, n_samples)."""

    def __init__(self, levels: NDArray[np.int8], n_generations: int) -> None:
        self._grams = Grams(levels)
        self._n_generations = n_generations

    def __call__(self, children: list[Child]) -> list[Score]:
        return [self._score(child) for child in children]

    def _score(self, child: Child) -> Score:
        gram = self._grams.of(child.chromosome)
        draws = Draws.of(child.seed, len(gram), self._n_generations)
        distances = gram.diagonal()[draws.centres, None] - 2 * gram[draws.centres]
        first = np.array(
            [d[:n].argmin(axis=0) for d, n in zip(distances, draws.n_clusters, strict=True)]
        )
        if child.labels is not None:
            first[0] = child.labels
        fitness, labels = _evolve(gram, first, draws.centres.shape[1], draws.steps)
        return Score(fitness, labels.astype(np.uint8))


# Numba watches only this file: after editing clusterings.py, delete __pycache__.
@njit(cache=True, nogil=True)
def _evolve(gram: Ints, first: Ints, most_clusters: int, steps: Floats) -> tuple[float, Ints]:
    n, n_samples = first.shape
    trace = np.diag(gram).sum()
    # Two generations and a spare. An unchanged child shares its parent's slot.
    pool = (
        np.zeros((2 * n + 1, n_samples), np.int64),
        np.zeros((2 * n + 1, most_clusters), np.int64),
        np.zeros((2 * n + 1, most_clusters, n_samples), np.int64),
    )
    fitness = np.zeros(2 * n + 1)
    slots = np.arange(n)
    for slot in range(n):
        clusterings.assign(_at(pool, slot), gram, first[slot])
        clusterings.settle(_at(pool, slot), gram)
        fitness[slot] = clusterings.calinski_harabasz(_at(pool, slot), trace)

    for draws in steps:
        wheel = np.cumsum(fitness[slots])
        children = np.full(n, slots[fitness[slots].argmax()])
        if fitness[children[0]] == 0:
            break  # The samples don't differ.
        mutation_rate = MOST_MUTATION * wheel[-1] / n / fitness[children[0]]
        is_taken = np.zeros(len(fitness), np.bool_)
        is_taken[slots] = True
        for place in range(1, n):
            draw = draws[place]
            one, two = slots[_spin(wheel, draw[0])], slots[_spin(wheel, draw[1])]
            child = one
            if draw[2] < CROSSOVER_RATE:
                for parent, donor in ((one, two), (two, one)):
                    spare = int(is_taken.argmin())
                    trial = _at(pool, spare)
                    clusterings.copy(_at(pool, parent), trial)
                    clusterings.cross(trial, pool[0][donor], gram, draw[3], draw[4])
                    fitness[spare] = clusterings.calinski_harabasz(trial, trace)
                    if child == one or fitness[spare] > fitness[child]:
                        is_taken[child] = child == one
                        child, is_taken[spare] = spare, True
            if draw[5] < mutation_rate:
                if child == one:
                    child = int(is_taken.argmin())
                    is_taken[child] = True
                    clusterings.copy(_at(pool, one), _at(pool, child))
                clusterings.mutate(_at(pool, child), gram, draw[6], draw[7], draw[8])
                fitness[child] = clusterings.calinski_harabasz(_at(pool, child), trace)
            children[place] = child
        slots = children
    best = slots[fitness[slots].argmax()]
    return fitness[best], pool[0][best]


@njit(cache=True)
def _at(pool: Clustering, slot: int) -> Clustering:
    return pool[0][slot], pool[1][slot], pool[2][slot]


@njit(cache=True)
def _spin(wheel: Floats, draw: float) -> int:
    place = 0
    while wheel[place] < draw * wheel[-1]:
        place += 1
    return place
