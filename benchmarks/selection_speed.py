"""The nested GA against a plain numpy version of it, on one thread, on synthetic betas.

    python -m benchmarks.selection_speed [--generations 5]

Both run the same search, and must give every chromosome the same fitness.
"""

import argparse
import sys
import time

import numpy as np
from sklearn.metrics import calinski_harabasz_score
from threadpoolctl import threadpool_limits

from benchmarks.selection_plain import PlainScorer
from training.select.cluster import connect, scoring
from training.select.gram import to_levels
from training.select.inner import Scorer
from training.select.outer import Search, evolve
from training.select.settings import GaSettings

N_SAMPLES, N_PROBES = 300, 27_578
TARGET = 50


def synthetic_betas():
    """Three subtypes, which differ at a tenth of the probes."""
    rng = np.random.default_rng(0)
    means = np.repeat(rng.choice([0.15, 0.8], (1, N_PROBES)), 3, axis=0)
    means[:, ::10] = rng.uniform(0.1, 0.9, means[:, ::10].shape)
    noise = rng.normal(0, 0.1, (N_SAMPLES, N_PROBES))
    return (means[rng.integers(3, size=N_SAMPLES)] + noise).clip(0, 1).astype(np.float32)


def timed(name, search, score):
    wall, cpu = time.perf_counter(), time.process_time()
    states = list(evolve(search, score))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{name}: {wall:.2f} s wall, {cpu:.2f} s of this process's CPU", flush=True)
    return wall, states


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=5)
    args = parser.parse_args()
    threadpool_limits(1)
    betas = synthetic_betas()
    levels = to_levels(betas)
    n_inner = GaSettings.inner_generations
    search = Search(
        n_probes=N_PROBES,
        min_probes=GaSettings().floor(N_PROBES),
        n_generations=args.generations,
        n_inner_generations=n_inner,
        population=GaSettings.population,
        n_repeats=1,
        seed=(0,),
    )
    # Compiling, or loading the compiled code, is paid once a run and is not timed.
    warm_up = to_levels(np.roll(betas, 1, axis=1))
    next(evolve(search, Scorer(warm_up, 1)))
    ours, states = timed("oncoserve", search, Scorer(levels, n_inner))
    with connect(None, 1) as client:
        with scoring(client, warm_up, 1) as score:
            next(evolve(search, score))
        with scoring(client, levels, n_inner) as score:
            on_dask, dask_states = timed("oncoserve on one Dask worker", search, score)
    plain, plain_states = timed("plain numpy", search, PlainScorer(levels, n_inner))

    for state, *others in zip(states, dask_states, plain_states, strict=True):
        for other in others:
            np.testing.assert_array_equal(state.chromosomes, other.chromosomes)
            np.testing.assert_allclose(state.fitness, other.fitness, rtol=1e-12)
    last = states[-1]
    labels = last.labels[0, last.fitness.argmax()]
    unrounded = calinski_harabasz_score(betas[:, last.best_probes()].astype(float), labels)
    print(f"Equal fitness on all {sum(state.fitness.size for state in states)} chromosomes.")
    print(f"Best: {last.fitness.max():.4f}; scikit-learn on the unrounded betas: {unrounded:.4f}.")
    print(f"{plain / ours:.0f} times faster; {plain / on_dask:.0f} times through Dask.")
    if plain / ours < TARGET:
        sys.exit(f"The target is {TARGET} times.")


if __name__ == "__main__":
    main()
