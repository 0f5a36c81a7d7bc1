import pytest

from tests.fuzz.fuzz_readers import TARGETS, fuzz_once


@pytest.mark.parametrize("target", TARGETS)
def test_mutated_traces_are_read_or_refused(target, tmp_path):
    was_read = [fuzz_once(target, seed, tmp_path) for seed in range(20)]
    assert any(was_read)
