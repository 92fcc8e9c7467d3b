import importlib

import pytest

from tests.fuzz.run import CASES, TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_the_seeds_and_the_inputs_that_once_failed_hold_the_targets_assertions(name):
    target = importlib.import_module(f"tests.fuzz.{name}")
    inputs = [*target.seeds()[::5], *(case.read_bytes() for case in sorted(CASES.glob(f"{name}-*")))]
    assert inputs
    for data in inputs:
        target.exercise(data)
