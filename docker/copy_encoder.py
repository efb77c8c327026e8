"""Puts the default encoder, at its pinned revision, in the folder that ANSWERCACHE_ENCODER_DIR names."""

import os
import shutil
from pathlib import Path

from answercache.matching.encoders.files import default_pin, locate

pin, folder = default_pin(), Path(os.environ["ANSWERCACHE_ENCODER_DIR"])
folder.mkdir(parents=True, exist_ok=True)
for file in (pin.model_file, pin.tokenizer_file):
    shutil.copyfile(locate(pin, file, folder=None), folder / Path(file).name)
