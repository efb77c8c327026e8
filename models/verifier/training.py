"""Trains the network, calibrates it on the held-out families, and writes the shipped files."""

from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from answercache.contract.reasons import Reason
from answercache.matching.analysis import analyse
from answercache.matching.encoders import Encoder
from answercache.matching.guards import vetoes
from answercache.matching.pair import Pair
from answercache.matching.verifier.context import CONTEXT_SIZE, context_of
from answercache.matching.verifier.english import NETWORK_FILE, PROJECTION_FILE
from answercache.matching.verifier.features import Features, as_inputs, features_of
from models.verifier.network import Calibrated, Network, log_charge
from models.verifier.pairs import Example

EPOCHS, BATCH, LEARNING_RATE = 7, 128, 3e-3
CREDIT = 4.5
"""The log-odds of a pair with nothing to explain."""
_LEARNT, _REVISED = 3.0, 0.25
"""A pair that is right by these log-odds comes up in only this share of the epochs, and then counts for more."""


class Source(NamedTuple):
    same_weight: float
    different_weight: float
    wrongly_same: float
    """The share of its "same" labels that are taken to be wrong."""
    wrongly_different: float


SOURCES = {
    "written": Source(2.0, 1.6, 0.01, 0.003),
    "edited": Source(0.4, 0.25, 0.06, 0.08),
    "roles": Source(1.5, 1.0, 0.003, 0.003),
    "mined": Source(0, 0.8, 0, 0.05),
    "spider_pairs": Source(6.0, 8.0, 0.03, 0.02),
    "spider_mined": Source(0, 1.5, 0, 0.06),
    "spider_syn": Source(0.4, 0, 0.25, 0),
    "paws_wiki": Source(1.0, 4.5, 0.04, 0.005),
    "ambigqa": Source(0, 1.0, 0, 0.02),
    "lcquad2": Source(0.4, 0, 0.25, 0),
    "cannot_negated": Source(0, 0.5, 0, 0.03),
    "advising": Source(0.8, 0, 0.05, 0),
    "graphquestions": Source(0.6, 0, 0.1, 0),
    "tatoeba_en": Source(0.5, 0, 0.2, 0),
    "banking77": Source(1.0, 0.7, 0.08, 0.06),
    "clinc150": Source(0, 0.7, 0, 0.03),
}
_CALIBRATED_ON = ("written", "mined", "spider_pairs", "paws_wiki", "ambigqa")
# The guards for these miss cases that look like the ones they catch, so the network learns from both.
_INSTRUCTIVE = (Reason.NAME_MISMATCH, Reason.ROLE_MISMATCH, Reason.INTENT_MISMATCH, Reason.NOT_EQUIVALENT,
                Reason.NEGATION_MISMATCH, Reason.DATE_MISMATCH)  # fmt: skip


@dataclass(frozen=True)
class Case:
    example: Example
    features: Features
    vetoed: bool
    unexplained: int
    """How many content words of either text nothing in the other may stand for."""


def fit_projection(examples: list[Example], encoder: Encoder) -> None:
    encodings = [encoder.encode(example.a) for example in Random(0).sample(examples, 10_000)]
    tokens = np.concatenate([encoding.tokens[1:-1] for encoding in encodings if encoding])
    np.save(PROJECTION_FILE, np.linalg.eigh(tokens.T @ tokens)[1][:, -CONTEXT_SIZE:].astype(np.float16))


def prepare(examples: list[Example], encoder: Encoder) -> list[Case]:
    projection = np.load(PROJECTION_FILE).astype(np.float32)
    read = {}
    for text in {text for example in examples for text in example[:2]}:
        analysis, encoding = analyse(text), encoder.encode(text)
        context = context_of(analysis.tokens, encoding, projection) if encoding else None
        if analysis.language == "en" and context is not None:
            read[text] = analysis, context
    cases = []
    for example in examples:
        a, b = sorted(example[:2])
        if a not in read or b not in read or read[a][0].wording == read[b][0].wording:
            continue
        pair = Pair(a, read[a][0], b, read[b][0])
        veto = next(vetoes(pair), None)
        if veto is None or (not example.same and veto.reason in _INSTRUCTIVE):
            features = features_of(pair, read[a][1], read[b][1])
            cases.append(Case(example, features, veto is not None, pair.unexplained_words()))
    return cases


def train(cases: list[Case], seed: int) -> Network:
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    random = Random(seed)
    network = Network()
    cases = [case for case in cases if not case.example.held_out]
    same = torch.tensor([case.example.same for case in cases])
    weights, noise = torch.tensor([_weight_and_noise(case) for case in cases]).T
    margins = torch.zeros(len(cases))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    for epoch in range(EPOCHS):
        chances = torch.where(margins > _LEARNT, _REVISED, 1.0)
        batches = _batches(cases, chances.bernoulli().nonzero().flatten().tolist(), random)
        for step, batch in enumerate(batches):
            optimiser.param_groups[0]["lr"] = _learning_rate((epoch + step / len(batches)) / EPOCHS)
            odds = CREDIT - network(**_tensors([cases[place] for place in batch]))
            margin = torch.where(same[batch], odds, -odds)
            margins[batch] = margin.detach()
            optimiser.zero_grad()
            (weights[batch] / chances[batch] * _loss(margin, noise[batch])).mean().backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
        print(f"epoch {epoch + 1}: {(margins > 0).float().mean():.1%} right", flush=True)
    return network.eval()


def _learning_rate(progress: float) -> float:
    return LEARNING_RATE * min(progress / 0.05 + 0.01, (1 - progress) / 0.95)


def _batches(cases: list[Case], places: list[int], random: Random) -> list[list[int]]:
    """Pairs of like length go together, because the cost grows with the square of the longest."""
    ordered = sorted(places, key=lambda place: max(cases[place].features.links.shape) + 2 * random.random())
    batches = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    return random.sample(batches, len(batches))


def _tensors(batch: list[Case]) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in as_inputs([case.features for case in batch]).items()}


def _loss(margin: Tensor, noise: Tensor) -> Tensor:
    """Cross-entropy that allows for wrong labels, so that no one of them can drag the network far."""
    # The last term keeps a gradient where the network is sure and wrong, as it is on long pairs at first.
    return -torch.log(noise + (1 - noise) * torch.sigmoid(margin)) + 0.03 * torch.nn.functional.softplus(-margin)


def _weight_and_noise(case: Case) -> tuple[float, float]:
    source = SOURCES[case.example.source]
    if not case.example.same:
        return source.different_weight, source.wrongly_different
    # A free paraphrase cannot be told from another question by its words, so it would only teach leniency.
    freedom = 0 if case.example.source == "spider_pairs" else max(case.unexplained - 1, 0)
    return source.same_weight / (1 + 0.1 * freedom), source.wrongly_same


def calibrate(network: Network, cases: list[Case]) -> Calibrated:
    """On held-out pairs that reach the verifier, weighted so that half have one answer."""
    cases = [c for c in cases if c.example.held_out and not c.vetoed and c.example.source in _CALIBRATED_ON]
    with torch.inference_mode():
        batches = (_tensors(cases[start : start + BATCH]) for start in range(0, len(cases), BATCH))
        scores = torch.cat([log_charge(network(**batch)) for batch in batches])
    same = [case.example.same for case in cases]
    fit = LogisticRegression(class_weight="balanced").fit(scores[:, None].numpy(), same)
    return Calibrated(network, float(fit.coef_[0, 0]), float(fit.intercept_[0])).eval()


def export(verifier: Calibrated, sample: Case) -> None:
    inputs = _tensors([sample])
    lengths = {name: {2: "tokens"} for name in inputs} | {"links": {1: "tokens", 2: "tokens"}, "contexts": {2: "rows"}}
    torch.onnx.export(
        verifier, tuple(inputs.values()), NETWORK_FILE, input_names=list(inputs), dynamic_axes=lengths, dynamo=False
    )
