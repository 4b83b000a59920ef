"""The inner GA's chromosomes and operators, compiled, and worked from the Gram matrix alone.

A clustering is three arrays. `labels[i]` is sample i's cluster and `sizes[k]` is cluster k's
size, which is 0 for a free slot. `dots[k, i]` is the dot product of sample i with the sum of
cluster k, so moving a sample costs two rows of additions, however many probes there are.
"""

from typing import TypeAlias

import numpy as np
from numba import njit
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Clustering: TypeAlias = tuple[Ints, Ints, Ints]


@njit(cache=True)
def assign(clustering: Clustering, gram: Ints, new_labels: Ints) -> None:
    labels, sizes, dots = clustering
    sizes[:] = 0
    dots[:] = 0
    for sample, cluster in enumerate(new_labels):
        labels[sample] = cluster
        sizes[cluster] += 1
        for other in range(len(labels)):
            dots[cluster, other] += gram[sample, other]


@njit(cache=True)
def copy(source: Clustering, target: Clustering) -> None:
    # Plain loops: Numba's slice assignment is several times slower.
    for sample in range(len(source[0])):
        target[0][sample] = source[0][sample]
    for cluster in range(len(source[1])):
        if source[1][cluster] or target[1][cluster]:
            for sample in range(len(source[0])):
                target[2][cluster, sample] = source[2][cluster, sample]
        target[1][cluster] = source[1][cluster]


@njit(cache=True)
def _move(clustering: Clustering, gram: Ints, sample: int, cluster: int) -> None:
    labels, sizes, dots = clustering
    old = labels[sample]
    labels[sample] = cluster
    sizes[old] -= 1
    sizes[cluster] += 1
    for other in range(len(labels)):
        dots[old, other] -= gram[sample, other]
    for other in range(len(labels)):
        dots[cluster, other] += gram[sample, other]


@njit(cache=True)
def _products(clustering: Clustering) -> Ints:
    """The dot products of the clusters' sums with each other."""
    labels, sizes, dots = clustering
    products = np.zeros((len(sizes), len(sizes)), np.int64)
    for cluster in range(len(sizes)):
        if sizes[cluster]:
            for sample in range(len(labels)):
                products[cluster, labels[sample]] += dots[cluster, sample]
    return products


@njit(cache=True)
def calinski_harabasz(clustering: Clustering, trace: int) -> float:
    """Between over within, times (n_samples - n_clusters) / (n_clusters - 1). 0 if undefined."""
    labels, sizes, _ = clustering
    products = _products(clustering)
    explained, n_clusters = 0.0, 0
    for cluster in range(len(sizes)):
        if sizes[cluster]:
            explained += products[cluster, cluster] / sizes[cluster]
            n_clusters += 1
    if n_clusters < 2:
        return 0.0
    between = max(explained - products.sum() / len(labels), 0.0)
    # Clusters of identical samples would divide by zero; 1 is a single level, squared.
    within = max(trace - explained, 1.0)
    return float(between / within * (len(labels) - n_clusters) / (n_clusters - 1))


@njit(cache=True)
def cross(child: Clustering, donor: Ints, gram: Ints, cut: float, share: float) -> None:
    """The modified MPX. A run of the most central cluster leaves it, and each of those samples
    joins the cluster that holds most of the others that the donor puts with it."""
    labels, sizes, _ = child
    products = _products(child)
    central, least = 0, np.inf
    for cluster in range(len(sizes)):
        size = sizes[cluster]
        if size:
            distance = products[cluster, cluster] / size**2
            distance -= 2 * products[cluster].sum() / (size * len(labels))
            if distance < least:
                central, least = cluster, distance
    start = int(cut * sizes[central])
    stop = start + 1 + int(share * (sizes[central] - start))
    run = _members(labels, int(central))[start:stop]

    together = np.zeros_like(products)
    for sample in range(len(labels)):
        together[donor[sample], labels[sample]] += 1
    for sample in run:
        together[donor[sample], central] -= 1
    homes = np.full(len(sizes), central)
    for group in range(len(sizes)):
        for cluster in range(len(sizes)):
            if together[group, cluster] > together[group, homes[group]]:
                homes[group] = cluster
    for sample in run:
        if homes[donor[sample]] != central:
            _move(child, gram, sample, homes[donor[sample]])


@njit(cache=True)
def mutate(child: Clustering, gram: Ints, kind: float, first: float, second: float) -> None:
    """Splits a random sample's cluster, or merges it with its nearest neighbour."""
    labels, sizes, _ = child
    sample = int(first * len(labels))
    n_clusters = np.count_nonzero(sizes)
    if n_clusters < len(sizes) and (n_clusters <= 2 or kind < 0.5):
        _split(child, gram, sample, second)
    elif n_clusters > 2:
        _merge(child, gram, labels[sample])
    settle(child, gram)


@njit(cache=True)
def settle(clustering: Clustering, gram: Ints) -> None:
    """Moves each sample to its nearest centroid, once. The paper's operators move whole groups,
    and alone they stay well short of the index that k-means reaches."""
    labels, sizes, dots = clustering
    products = _products(clustering)
    nearest, least = labels.copy(), np.full(len(labels), np.inf)
    for cluster in range(len(sizes)):
        size = sizes[cluster]
        if size:
            norm = products[cluster, cluster] / size**2
            for sample in range(len(labels)):
                distance = norm - 2 * dots[cluster, sample] / size
                if distance < least[sample]:
                    nearest[sample], least[sample] = cluster, distance
    for sample in range(len(labels)):
        if nearest[sample] != labels[sample]:
            _move(clustering, gram, sample, nearest[sample])


@njit(cache=True)
def _split(child: Clustering, gram: Ints, sample: int, draw: float) -> None:
    """The members that are nearer to a second member than to `sample` form a new cluster."""
    labels, sizes, _ = child
    members = _members(labels, labels[sample])
    rival, free = members[int(draw * len(members))], int(sizes.argmin())
    for member in members:
        if 2 * (gram[rival, member] - gram[sample, member]) > (
            gram[rival, rival] - gram[sample, sample]
        ):
            _move(child, gram, member, free)


@njit(cache=True)
def _merge(child: Clustering, gram: Ints, cluster: int) -> None:
    labels, sizes, _ = child
    products = _products(child)
    nearest, least = 0, np.inf
    for other in range(len(sizes)):
        if sizes[other] and other != cluster:
            distance = products[other, other] / sizes[other] ** 2
            distance -= 2 * products[other, cluster] / (sizes[other] * sizes[cluster])
            if distance < least:
                nearest, least = other, distance
    for sample in _members(labels, cluster):
        _move(child, gram, sample, nearest)


@njit(cache=True)
def _members(labels: Ints, cluster: int) -> Ints:
    members, n_members = np.empty(len(labels), np.int64), 0
    for sample in range(len(labels)):
        members[n_members] = sample
        n_members += labels[sample] == cluster
    return members[:n_members]
