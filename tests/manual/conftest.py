import pytest

from tests.manual.reader import Reader


@pytest.fixture
def reader(tmp_path):
    return Reader(tmp_path)
