"""JAX's public functions give on hlofuse what they give on XLA's CPU backend."""

from pathlib import Path

import functions_of_lax
import functions_of_numpy
import functions_of_random
import functions_of_scipy
import jax
import pytest
from agreement import check, is_wide

TABLES = (functions_of_numpy, functions_of_lax, functions_of_random, functions_of_scipy)
CASES = [case for table in TABLES for case in table.CASES]
UNSUPPORTED = {"jax.lax.rng_uniform"}


def check_every_type(case):
    # One program for all the types of each mode, since compiling takes most of the time.
    for wide in (False, True):
        variants = [arrays for arrays in case.variants if is_wide(arrays) == wide]
        if variants:
            check(lambda each: [case.call(*arrays) for arrays in each], variants, slack=case.slack)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_function(case):
    if case.name not in UNSUPPORTED:
        check_every_type(case)
        return
    with pytest.raises((NotImplementedError, jax.errors.JaxRuntimeError)):
        check_every_type(case)


def test_nearly_all_of_many_functions_work_and_the_docs_list_the_rest():
    names = {case.name for case in CASES}
    assert len(names) >= 400
    assert len(UNSUPPORTED) <= 0.01 * len(names)
    docs = (Path(__file__).parents[2] / "docs/jax.md").read_text()
    assert all(f"`{name}`" in docs for name in UNSUPPORTED)
