"""The client tests run JAX with hlofuse as its default backend, beside its own CPU backend."""

import os

os.environ["JAX_PLATFORMS"] = "hlofuse,cpu"
