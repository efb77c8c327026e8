"""Finds the default encoder's two files: in a folder that the user names, or in the Hugging Face cache."""

import json
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from answercache.matching.encoders.base import EncoderUnavailable
from answercache.shipped import WEIGHTS


@dataclass(frozen=True)
class Pin:
    name: str
    repository: str
    revision: str
    model_file: str
    tokenizer_file: str
    dimension: int
    window: int


@cache
def default_pin() -> Pin:
    return Pin(**json.loads((WEIGHTS / "encoder.json").read_bytes()))


def locate(pin: Pin, file: str, folder: Path | None) -> Path:
    if folder is not None:
        return _in_folder(pin, file, folder)
    cached = _snapshot(pin) / file
    return cached if cached.is_file() else _download(pin, file)


def _in_folder(pin: Pin, file: str, folder: Path) -> Path:
    for path in (folder / file, folder / Path(file).name):
        if path.is_file():
            return path
    raise EncoderUnavailable(f"ANSWERCACHE_ENCODER_DIR is {folder}, which has no {file}. {_how_to_copy(pin)}")


def _snapshot(pin: Pin) -> Path:
    """The hub's documented cache layout. Looking there first spares each start the import of its client."""
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")) / "huggingface"
    hub = Path(os.environ.get("HF_HUB_CACHE") or Path(home) / "hub").expanduser()
    return hub / f"models--{pin.repository.replace('/', '--')}" / "snapshots" / pin.revision


def _download(pin: Pin, file: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(pin.repository, file, revision=pin.revision))
    except Exception as error:  # The client raises its own errors, its HTTP library's and the system's.
        raise EncoderUnavailable(
            f"The encoder could not be downloaded ({type(error).__name__}). Connect to huggingface.co once, "
            f"or work from a copy. {_how_to_copy(pin)}"
        ) from error


def _how_to_copy(pin: Pin) -> str:
    return (
        f"Put {pin.model_file} and {pin.tokenizer_file} from https://huggingface.co/{pin.repository}/tree/"
        f"{pin.revision} in a folder, and name that folder in ANSWERCACHE_ENCODER_DIR."
    )
