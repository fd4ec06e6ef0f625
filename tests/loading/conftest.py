import pytest

from tests.loading.bench import Bench


@pytest.fixture(scope="session")
def open_bench(tmp_path_factory):
    with Bench(tmp_path_factory.mktemp("bench")).open() as bench:
        yield bench


@pytest.fixture
def bench(open_bench):
    with open_bench.case():
        yield open_bench
