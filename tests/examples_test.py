"""The classifier learns, and GPT-2 picks the tokens that NumPy does with a tiny random model.

Usage: examples_test.py BUILD_FOLDER BACKEND...
"""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

BUILD, BACKENDS = Path(sys.argv[1]), sys.argv[2:]
WIDTH, HEADS, LAYERS, WORDS, PLACES = 128, 8, 2, 97, 16


def run(program, *arguments):
    command = [BUILD / program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


class Classifier(unittest.TestCase):
    def test_gets_95_percent_of_held_out_samples_right(self):
        for backend in BACKENDS:
            done = run("classifier", backend)
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertGreater(float(re.search(r"([\d.]+)% right", done.stdout)[1]), 95, backend)


def random_model(dtype):
    rng = np.random.default_rng(0)
    model = {"wte.weight": rng.normal(0, 1, (WORDS, WIDTH))}
    model["wpe.weight"] = rng.normal(0, 1, (PLACES, WIDTH))
    layers = [f"h.{layer}." for layer in range(LAYERS)]
    for name in ["ln_f", *(layer + norm for layer in layers for norm in ("ln_1", "ln_2"))]:
        model[f"{name}.weight"] = rng.normal(0, 1, WIDTH)
        model[f"{name}.bias"] = rng.normal(0, 0.2, WIDTH)
    widths = {
        "attn.c_attn": (1, 3),
        "attn.c_proj": (1, 1),
        "mlp.c_fc": (1, 4),
        "mlp.c_proj": (4, 1),
    }
    for layer in layers:
        for name, (inputs, outputs) in widths.items():
            model[f"{layer}{name}.weight"] = rng.normal(0, 0.1, (inputs * WIDTH, outputs * WIDTH))
            model[f"{layer}{name}.bias"] = rng.normal(0, 0.2, outputs * WIDTH)
    return {name: weights.astype(dtype) for name, weights in model.items()}


def next_token(model, tokens):
    """In f64, and from the whole text, with no cache."""

    def normalise(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * model[f"{name}.weight"] + model[f"{name}.bias"]

    def dense(x, name):
        return x @ model[f"{name}.weight"] + model[f"{name}.bias"]

    count = len(tokens)
    x = model["wte.weight"][tokens].astype(float) + model["wpe.weight"][:count]
    for layer in range(LAYERS):
        mixed = dense(normalise(x, f"h.{layer}.ln_1"), f"h.{layer}.attn.c_attn")
        queries, keys, values = mixed.reshape(count, 3, HEADS, -1).transpose(1, 2, 0, 3)
        weights = np.exp(queries @ keys.swapaxes(1, 2) / np.sqrt(WIDTH / HEADS)) * np.tri(count)
        heads = weights / weights.sum(2, keepdims=True) @ values
        x += dense(heads.swapaxes(0, 1).reshape(count, WIDTH), f"h.{layer}.attn.c_proj")
        y = dense(normalise(x, f"h.{layer}.ln_2"), f"h.{layer}.mlp.c_fc")
        y *= (1 + np.tanh(np.sqrt(2 / np.pi) * (y + 0.044715 * y**3))) / 2
        x += dense(y, f"h.{layer}.mlp.c_proj")
    return int((normalise(x, "ln_f")[-1] @ model["wte.weight"].T).argmax())


def safetensors(model, prefix="", **changes):
    """`changes` replace fields of the entry for the token embedding."""
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, weights in model.items():
        header[prefix + name] = {
            "dtype": f"F{8 * weights.itemsize}",
            "shape": weights.shape,
            "data_offsets": [len(data), len(data) + weights.nbytes],
        }
        data += weights.tobytes()
    header[f"{prefix}wte.weight"].update(changes)
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


class Gpt2(unittest.TestCase):
    def generate(self, contents, backend, *numbers, **config):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.safetensors")
            path.write_bytes(contents)
            path.with_name("config.json").write_text(json.dumps({"n_head": HEADS, **config}))
            return run("gpt2", backend, path, *numbers)

    def check_tokens(self, backend, dtype, prefix, prompt):
        model, tokens = random_model(dtype), list(prompt)
        while len(tokens) <= PLACES:
            tokens.append(next_token(model, tokens))
        wanted = tokens[len(prompt) :]
        self.assertGreater(len(set(wanted)), 5)
        done = self.generate(safetensors(model, prefix), backend, len(wanted), *prompt)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(list(map(int, done.stdout.split())), wanted)

    def test_picks_the_same_tokens_as_numpy(self):
        for backend in BACKENDS:
            self.check_tokens(backend, "f4", "transformer.", [5, 96, 0])
        self.check_tokens("reference", "f2", "", [7])

    def test_refuses_bad_files_and_tokens(self):
        model = random_model("f4")
        whole = safetensors(model)
        cases = [
            (b"", 1, 0, "not a safetensors file"),
            (b"\xff" * 20, 1, 0, "not a safetensors file"),
            (whole[:8] + b"[" + whole[9:], 1, 0, "bad header"),
            (whole[:-1], 1, 0, "lies outside the file"),
            (safetensors(model, data_offsets=[-4, 4]), 1, 0, "lies outside the file"),
            (safetensors(model, data_offsets=[0]), 1, 0, "wte.weight: "),
            (safetensors(model, shape=[WORDS + 1, WIDTH]), 1, 0, "does not match its offsets"),
            (safetensors(model, shape=[2**62, 2**62]), 1, 0, "does not match its offsets"),
            (safetensors(model, shape=[WORDS * WIDTH]), 1, 0, "not a matrix"),
            (safetensors(model, shape=[2 * WORDS, WIDTH // 2]), 1, 0, "differ"),
            (safetensors(model, dtype="I32"), 1, 0, "holds I32"),
            (safetensors(model, "bert."), 1, 0, "no tensor is called wte.weight"),
            (whole, 1, WORDS, "a token must be from 0 to 96"),
            (whole, PLACES + 1, 0, "the count must be from 1 to 16"),
        ]
        for contents, count, token, message in cases:
            done = self.generate(contents, "reference", count, token)
            self.assertIn(done.returncode, (1, 2), done.stderr)
            self.assertIn(message, done.stderr)

    def test_refuses_a_config_that_it_cannot_follow(self):
        whole = safetensors(random_model("f4"))
        for config in {"n_head": 0}, {"n_head": 3}, {"n_head": "8"}, {"activation_function": ""}:
            done = self.generate(whole, "reference", 1, 0, **config)
            self.assertEqual(done.returncode, 1)
            self.assertIn("config.json: ", done.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
