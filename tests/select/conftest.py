import pytest
from distributed import LocalCluster


@pytest.fixture(scope="package")
def scheduler():
    """A cluster of threads, which spares most tests the start of a process."""
    with LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        silence_logs=False,
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        yield cluster.scheduler_address
