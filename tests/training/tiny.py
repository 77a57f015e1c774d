"""An FMS-AM small enough to train inside a test."""

import subprocess
import sys
import time

from fmsam.training.settings import TrainSettings
from tests.formats.synthetic import write_walk_bvh

TINY = (
    "features=12",
    "flat_blocks=1",
    "flat_width=16",
    "pattern_slots=8",
    "outcome_slots=64",
    "online_slots=40",
    "batch_size=16",
)


def walks(folder, count=3, seconds=3):
    folder.mkdir(parents=True, exist_ok=True)
    rows = ["file,subject,action,split"]
    for seed in range(count):
        write_walk_bvh(folder / f"walk {seed}.bvh", seconds=seconds, seed=seed)
        rows.append(f"walk {seed}.bvh,{seed},{'ab'[seed % 2]},train")
    (folder / "clips.csv").write_text("\n".join(rows))
    return folder


def tiny(data, *changes, **settings):
    settings = {"device": "cpu"} | settings
    return TrainSettings(str(data), change=(*TINY, "epochs=2", *changes), **settings)


def started(*arguments):
    command = [sys.executable, "-m", "fmsam", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
