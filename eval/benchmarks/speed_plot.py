"""The bar chart of median times in docs/performance.md."""

_COLOURS = ["#9aa3ad", "#0f766e", "#5eb8ae"]
_LEFT, _WIDTH, _BAR, _GAP, _TOP = 140, 520, 16, 18, 44


def draw(medians):
    """`medians` has, for each operation, each system's milliseconds."""
    scale = _WIDTH / max(value for systems in medians.values() for value in systems.values())
    shapes, y = [], _TOP
    for place, system in enumerate(next(iter(medians.values()))):
        x = _LEFT + place * 175
        shapes.append(f'<rect x="{x}" y="12" width="12" height="12" fill="{_COLOURS[place]}"/>')
        shapes.append(f'<text x="{x + 18}" y="23">{system}</text>')
    for operation, systems in medians.items():
        shapes.append(f'<text x="{_LEFT - 10}" y="{y + 1.75 * _BAR}" text-anchor="end">{operation}</text>')
        for colour, value in zip(_COLOURS, systems.values(), strict=True):
            shapes.append(
                f'<rect x="{_LEFT}" y="{y}" width="{value * scale:.1f}" height="{_BAR - 2}" fill="{colour}"/>'
            )
            shapes.append(f'<text x="{_LEFT + value * scale + 6:.1f}" y="{y + 12}">{value:.1f} ms</text>')
            y += _BAR
        y += _GAP
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="730" height="{y}" style="font: 13px sans-serif">',
            "<title>Median time over HTTP</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
