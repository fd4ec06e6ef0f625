import pytest

from warehouse.spark import session


@pytest.fixture(scope="package", autouse=True)
def _stop_spark():
    yield
    session.close()
