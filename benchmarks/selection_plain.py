"""The inner GA in plain numpy: each index is worked out from the betas, with no Gram matrix.

It takes the same random numbers as `training.select.inner`, so it must end on the same fitness.
It is written to be quick: one float32 product per clustering, the total sum of squares taken
once, and nothing computed again for a child that is its parent's copy.
"""

from typing import NamedTuple

import numpy as np

from training.select.inner import CROSSOVER_RATE, MOST_MUTATION, Draws
from training.select.outer import Score


class Clustering(NamedTuple):
    labels: np.ndarray
    sizes: np.ndarray
    sums: np.ndarray  # Of the clusters in use.
    products: np.ndarray  # Of the clusters' sums.
    fitness: float


class PlainScorer:
    def __init__(self, levels, n_generations):
        self._levels = levels.astype(np.float32)
        self._n_generations = n_generations

    def __call__(self, children):
        return [self._score(child) for child in children]

    def _score(self, child):
        chosen = np.flatnonzero(np.unpackbits(child.chromosome))
        samples = np.ascontiguousarray(self._levels[chosen].T)
        draws = Draws.of(child.seed, len(samples), self._n_generations)
        best = _InnerGa(samples, draws.centres.shape[1]).run(draws, child.labels)
        return Score(best.fitness, best.labels.astype(np.uint8))


class _InnerGa:
    def __init__(self, samples, n_slots):
        self._samples = samples
        # A dot product over thousands of probes is too large for float32 to hold exactly.
        self._precise = samples.astype(np.float64)
        self._norms = np.einsum("ij,ij->i", self._precise, self._precise)
        self._n_slots = n_slots

    def run(self, draws, inherited):
        first = [self._nearest(c[:n]) for c, n in zip(draws.centres, draws.n_clusters, strict=True)]
        if inherited is not None:
            first[0] = inherited.astype(np.intp)
        population = [self._settle(self._measure(labels)) for labels in first]
        for generation in draws.steps:
            population = self._breed(population, generation)
        return max(population, key=lambda clustering: clustering.fitness)

    def _breed(self, population, generation):
        fitness = np.array([clustering.fitness for clustering in population])
        wheel = fitness.cumsum()
        mutation_rate = MOST_MUTATION * wheel[-1] / len(wheel) / fitness.max()
        children = [population[fitness.argmax()]]
        for draw in generation[1:]:
            child, other = (population[i] for i in wheel.searchsorted(draw[:2] * wheel[-1]))
            if draw[2] < CROSSOVER_RATE:
                both = self._cross(child, other, *draw[3:5]), self._cross(other, child, *draw[3:5])
                child = max(both, key=lambda clustering: clustering.fitness)
            if draw[5] < mutation_rate:
                child = self._settle(self._mutate(child, *draw[6:]))
            children.append(child)
        return children

    def _nearest(self, centres):
        dots = self._precise @ self._precise[centres].T
        return (self._norms[centres] - 2 * dots).argmin(axis=1)

    def _measure(self, labels):
        sizes = np.bincount(labels, minlength=self._n_slots)
        used = np.flatnonzero(sizes)
        sums = ((labels == used[:, None]).astype(np.float32) @ self._samples).astype(np.float64)
        products = np.zeros((self._n_slots, self._n_slots))
        products[np.ix_(used, used)] = sums @ sums.T
        explained = (products.diagonal()[used] / sizes[used]).sum()
        between, within = explained - products.sum() / len(labels), self._norms.sum() - explained
        fitness = (
            between / within * (len(labels) - len(used)) / (len(used) - 1) if used[1:].size else 0
        )
        return Clustering(labels, sizes, sums, products, float(fitness))

    def _changed(self, parent, labels):
        return parent if np.array_equal(labels, parent.labels) else self._measure(labels)

    def _settle(self, parent):
        used = np.flatnonzero(parent.sizes)
        sizes, dots = parent.sizes[used], self._precise @ parent.sums.T
        distances = parent.products.diagonal()[used] / sizes**2 - 2 * dots / sizes
        return self._changed(parent, used[distances.argmin(axis=1)])

    def _cross(self, parent, donor, cut, share):
        labels, sizes, _, products, _ = parent
        used = np.flatnonzero(sizes)
        distances = products.diagonal()[used] / sizes[used] ** 2
        distances -= 2 * products.sum(axis=1)[used] / (sizes[used] * len(labels))
        central = used[distances.argmin()]
        start = int(cut * sizes[central])
        stop = start + 1 + int(share * (sizes[central] - start))
        run = np.flatnonzero(labels == central)[start:stop]
        together = np.zeros(products.shape, np.intp)
        np.add.at(together, (np.delete(donor.labels, run), np.delete(labels, run)), 1)
        stays = together[:, central] == together.max(axis=1)
        labels = labels.copy()
        labels[run] = np.where(stays, central, together.argmax(axis=1))[donor.labels[run]]
        return self._changed(parent, labels)

    def _mutate(self, parent, kind, first, second):
        labels, sizes, products = parent.labels.copy(), parent.sizes, parent.products
        sample = int(first * len(labels))
        own, used = labels[sample], np.flatnonzero(sizes)
        members = np.flatnonzero(labels == own)
        if len(used) < self._n_slots and (len(used) <= 2 or kind < 0.5):
            rival = members[int(second * len(members))]
            labels[members[self._nearest([sample, rival])[members] == 1]] = sizes.argmin()
        elif len(used) > 2:
            others = used[used != own]
            distances = products.diagonal()[others] / sizes[others] ** 2
            distances -= 2 * products[others, own] / (sizes[others] * sizes[own])
            labels[members] = others[distances.argmin()]
        return self._changed(parent, labels)
