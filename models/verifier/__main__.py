"""Rebuilds the lexicon and the verifier in models/weights/. The card beside this file says what goes in."""

import argparse
from pathlib import Path

import torch

from models.verifier.encodings import SavedEncoder
from models.verifier.lexicon import build_lexicon
from models.verifier.pairs import distinct, gather, mine, near_pairs
from models.verifier.training import calibrate, export, fit_projection, prepare, train


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m models.verifier", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of training sets")
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"), help="WordNet 3.0's files")
    parser.add_argument("--work", type=Path, default=Path("build/verifier"), help="keeps vectors between runs")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    arguments.work.mkdir(parents=True, exist_ok=True)

    build_lexicon(arguments.wordnet, arguments.work)
    examples = gather(arguments.data)
    encoder = SavedEncoder(arguments.work)
    encoder.prepare((text for example in examples for text in example[:2]), processes=2)
    examples = distinct([*examples, *mine(examples, encoder), *near_pairs(arguments.data, encoder)])
    print(f"{len(examples):,} pairs", flush=True)
    fit_projection(examples, encoder)
    cases = prepare(examples, encoder)
    export(calibrate(train(cases, arguments.seed), cases), cases[0])


if __name__ == "__main__":
    main()
