"""Calls of jax.random. One key gives the same numbers on every backend."""

# ruff: noqa: F403, F405

import jax
from catalogue import *

CASES = []
table = Table("jax.random", CASES)


def add(names, *operands, types=(f32,), **keywords):
    def call(f, seed, *arrays):
        return f(jax.random.key(seed), *arrays, **keywords)

    table(names, types, indices(1000), *operands, call=call)


def in_each_type(f, seed, like):
    return f(jax.random.key(seed), (3, 5), like.dtype)


table("key PRNGKey", (i32, i64), of(high=1000))
table("uniform normal", FLOATS, indices(1000), of(), call=in_each_type)
table("bits", (u8, u16, u32, u64), indices(1000), of(), call=in_each_type)
add("split", num=5)
add("fold_in", indices(99))
add("key_data clone")
add("cauchy exponential gumbel laplace logistic maxwell rademacher", shape=(3, 5))
add("bernoulli geometric", UNIT)
add("gamma loggamma chisquare dirichlet pareto poisson rayleigh wald lognormal", POSITIVE)
add("t", POSITIVE, shape=(3, 5))
add("beta f", POSITIVE, POSITIVE)
add("binomial", of(3, 5, low=5, high=90), UNIT)
add("multinomial", fixed(f32(20)), fixed(f32([0.2, 0.5, 0.3])))
add("randint", shape=(9,), minval=-4, maxval=1000)
add("truncated_normal", of(5, high=-1), of(5, low=1))
add("triangular", of(5, high=-1), of(5, low=-1, high=1), of(5, low=1))
add("weibull_min", scale=2.0, concentration=1.5, shape=(9,))
add("double_sided_maxwell", loc=1.0, scale=2.0, shape=(9,))
add("generalized_normal", p=1.5, shape=(9,))
add("categorical permutation", of(9, 6))
add("choice", of(20), shape=(6,), replace=False)
add("multivariate_normal", of(2, 5), positive_definite)
add("ball", d=3, shape=(4,))
add("orthogonal", n=4)
