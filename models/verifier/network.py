"""The verifier's network. It charges each token for what the other text leaves unexplained, and adds the charges up.

Because the charges add, words that the texts share cannot make up for one that differs.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from answercache.matching.verifier.context import CONTEXT_SIZE
from answercache.matching.verifier.features import KNOWN_WORDS, LINK_BITS, TOKEN_BITS
from models.verifier.lexicon import VECTOR_SIZE

WIDTH, LINK_WIDTH, WORD_WIDTH = 80, 24, 24
_FORGOTTEN = 0.25
_KINDS = slice(16, 25)


def _unit(vectors: Tensor) -> Tensor:
    return vectors * torch.rsqrt((vectors * vectors).sum(-1, keepdim=True) + 1e-6)


def _other(tensor: Tensor) -> Tensor:
    """The same thing for the other text of each pair."""
    return tensor[:, [1, 0]]


def _distance(cosine: Tensor) -> Tensor:
    """Zero at a cosine of 0.91, and steepest near 1."""
    return torch.log(1.01 - cosine) + 2.3


def _both_ways(links: Tensor) -> Tensor:
    return torch.stack([links, links.transpose(1, 2)], 1)


class Neighbours(nn.Module):
    """Lets each token see those on either side of it."""

    def __init__(self, reach: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(WIDTH, WIDTH, (1, 2 * reach + 1), padding=(0, reach))

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        return tokens + self.convolution((tokens * mask).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).relu()


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(KNOWN_WORDS, WORD_WIDTH)
        nn.init.normal_(self.words.weight, std=0.05)
        self.token = nn.Linear(TOKEN_BITS + WORD_WIDTH + VECTOR_SIZE + CONTEXT_SIZE + 2, WIDTH)
        self.before = Neighbours(1)
        self.link = nn.Linear(LINK_BITS + 3, LINK_WIDTH)
        self.link_from, self.link_to = nn.Linear(WIDTH, LINK_WIDTH), nn.Linear(WIDTH, LINK_WIDTH, bias=False)
        self.attention = nn.Linear(LINK_WIDTH, 1)
        self.sharpness = nn.Parameter(torch.tensor(5.0))
        self.compare = nn.Linear(3 * WIDTH + 2 * LINK_WIDTH + 3, WIDTH)
        self.after = Neighbours(2)
        self.overview = nn.Linear(2 * WIDTH + 2, WIDTH)
        self.charge = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))
        nn.init.constant_(self.charge[-1].bias, -2.0)

    def forward(self, flags: Tensor, links: Tensor, words: Tensor, meanings: Tensor, contexts: Tensor) -> Tensor:
        """Each pair's total charge. Shapes begin (pair, text, token)."""
        flags, links = flags.float(), links.float()
        mask = flags[..., _KINDS].sum(-1, keepdim=True)
        meanings, contexts = _unit(meanings.float()), _unit(contexts.float())
        whole, contexts = contexts[:, :, :1], contexts[:, :, 1:]
        similarity = (whole * _other(whole)).sum(-1, keepdim=True)
        # A token's vector is mostly its text's; what is left is the token's own.
        share = (contexts * whole).sum(-1, keepdim=True)
        own = _unit(contexts - share * whole)
        # How far this token accounts for the gap between the two texts' vectors.
        blame = (own * (whole - _other(whole))).sum(-1, keepdim=True)

        lexical = torch.cat([self.words(words), 3 * meanings, 2 * own], -1)
        if self.training:  # Both texts lose the same dimensions, so that a shared word still looks the same.
            lexical = lexical * functional.dropout(torch.ones_like(lexical[:, :1, :1]), _FORGOTTEN)
        tokens = self.before(self.token(torch.cat([flags, lexical, 2 * share, 9 * blame], -1)).relu(), mask)

        cosines = torch.stack([v[:, 0] @ v[:, 1].transpose(-1, -2) for v in (meanings, contexts, own)], -1)
        related, cosines = _both_ways(self.link(torch.cat([links, 2 * cosines], -1))), _both_ways(cosines)
        ends = self.link_from(tokens).unsqueeze(3) + _other(self.link_to(tokens)).unsqueeze(2)
        linked = (related + ends).relu()
        present = _other(mask).transpose(-1, -2)
        attention = self.attention(linked).squeeze(-1) + self.sharpness * cosines[..., 2]
        weights = (attention + (present - 1) * 1e4).softmax(-1)
        partner = weights @ _other(tokens)
        seen = [
            (weights.unsqueeze(3) @ linked).squeeze(3),
            (linked * present.unsqueeze(-1)).amax(3),
            2 * cosines.amax(3).relu(),
        ]
        compared = self.compare(torch.cat([tokens, (tokens - partner).abs(), partner, *seen], -1)).relu()
        compared = self.after(compared, mask)

        worst = (compared * mask).amax(2, keepdim=True)
        overview = self.overview(torch.cat([worst, _other(worst), 5 * similarity - 4, _distance(similarity)], -1))
        charges = functional.softplus(self.charge(compared + overview)) * mask
        return charges.sum((1, 2, 3))


def log_charge(charge: Tensor) -> Tensor:
    """Charges crowd near zero, so confidence is calibrated on their logarithm."""
    return torch.log(charge + 1)


class Calibrated(nn.Module):
    """What ships: the network, giving the probability that a pair has one answer."""

    def __init__(self, network: Network, slope: float, intercept: float) -> None:
        super().__init__()
        self.network, self.slope, self.intercept = network, slope, intercept

    def forward(self, flags: Tensor, links: Tensor, words: Tensor, meanings: Tensor, contexts: Tensor) -> Tensor:
        charge = self.network(flags, links, words, meanings, contexts)
        return torch.sigmoid(self.slope * log_charge(charge) + self.intercept)
