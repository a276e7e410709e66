#!/usr/bin/env python3
"""Checks that examples/gpt2.c picks the same greedy tokens as transformers, and times both in f32.

Each side's time covers reading the prompt and making the tokens, but not loading or compiling.
Needs torch and transformers.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import torch
import transformers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with gpt2")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a hub name, or a folder")
    parser.add_argument("--prompt", default="The best way to learn a new language is to")
    parser.add_argument("--tokens", type=int, default=32)
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    tokenizer = transformers.AutoTokenizer.from_pretrained(options.model)
    model = transformers.AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    model.generation_config.eos_token_id = None  # the example does not stop there either
    prompt = tokenizer(options.prompt, return_tensors="pt")
    ids = prompt["input_ids"][0].tolist()
    path = transformers.utils.cached_file(options.model, "model.safetensors")
    command = [options.build / "gpt2", options.backend, path, *map(str, [options.tokens, *ids])]

    ours = theirs = 0.0
    for _ in range(options.rounds):
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        ours = max(ours, float(done.stderr.split()[-4]))
        start = time.perf_counter()
        with torch.inference_mode():
            output = model.generate(**prompt, max_new_tokens=options.tokens, do_sample=False)
        theirs = max(theirs, options.tokens / (time.perf_counter() - start))
        got, wanted = list(map(int, done.stdout.split())), output[0, len(ids) :].tolist()
        if got != wanted:
            sys.exit(f"The tokens differ:\n{got}\n{wanted}")
    print(f"The same {len(got)} tokens: {tokenizer.decode(got)!r}")
    print(
        f"{ours:.1f} tokens a second, and {theirs:.1f} in transformers {transformers.__version__}: "
        f"{ours / theirs:.2f}x"
    )


if __name__ == "__main__":
    main()
