# A Dask cluster for `oncoserve-train select`; docs/selection.md shows its use.
# Whoever reaches a Dask port can run code on the workers, so none is published.

x-dask: &dask
  build:
    context: .
    target: train
  profiles: [cluster]
  networks: [dask]
  init: true

services:
  dask-scheduler:
    <<: *dask
    entrypoint: [dask, scheduler, --port, "8786", --no-dashboard]

  dask-worker:
    <<: *dask
    entrypoint: [dask, worker, "tcp://dask-scheduler:8786", --nthreads, "1", --no-dashboard]
    scale: 4
    restart: on-failure
    depends_on: [dask-scheduler]

  # Only this container sees the cohort. The workers get their betas from it.
  select:
    <<: *dask
    profiles: [select]
    entrypoint: [oncoserve-train, select, --scheduler, "tcp://dask-scheduler:8786"]

networks:
  dask:
    internal: true
