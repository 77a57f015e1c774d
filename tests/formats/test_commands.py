import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from fmsam import load_clip
from fmsam.cli.main import app
from tests.formats.reading import assert_close
from tests.formats.synthetic import write_walk_bvh


def fmsam(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


@pytest.fixture
def bvh(tmp_path):
    return write_walk_bvh(tmp_path / "my wälk.bvh", seconds=2)


def test_info_shows_and_overrides_what_was_assumed(bvh):
    assert "cm (inferred from the body)" in fmsam("info", bvh).output
    output = fmsam("info", bvh, "--unit", "in", "--up", "-z", "--rate", 25, "--t-pose").output
    for text in ("in (given)", "-Z (given)", "25 Hz (given)", "1 frame at the start"):
        assert text in output


def test_a_name_cannot_steer_the_terminal(bvh):
    bvh.write_text(bvh.read_text().replace("Hips", "\x1b[2J[red]Hips"))
    assert "?[2J[red]Hips" in fmsam("info", bvh).output


def test_convert_writes_the_stable_arrays(bvh, walk):
    assert fmsam("convert", bvh, bvh.with_suffix(".npz")).exit_code == 0
    with np.load(bvh.with_suffix(".npz")) as arrays:
        assert_close(arrays["positions"], walk.positions)
        assert (arrays["fps"], arrays["parents"][3], arrays["joint_names"][3]) == (60, 2, "LeftLeg")


def test_convert_replaces_only_its_own_earlier_output_unasked(bvh, tmp_path):
    ours, theirs = tmp_path / "ours.npz", tmp_path / "theirs.npz"
    np.savez(theirs, recording=np.ones(3))
    assert "--overwrite" in str(fmsam("convert", bvh, theirs).exception)
    assert fmsam("convert", bvh, theirs, "--overwrite").exit_code == 0
    fmsam("convert", bvh, ours)
    fmsam("convert", bvh, ours, "--rate", 25)
    assert "--overwrite" in str(fmsam("convert", ours, ours, "--rate", 50).exception)
    assert load_clip(ours).fps == 25


def test_a_mistake_is_one_line_on_standard_error(tmp_path):
    command = [sys.executable, "-m", "fmsam", "info", str(tmp_path / "absent.bvh")]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "absent.bvh: cannot read" in result.stderr


def test_converting_imports_nothing_heavy(bvh):
    command = [sys.executable, "-X", "importtime", "-m", "fmsam", "convert", bvh, f"{bvh}.npz"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    packages = {line.split()[-1].partition(".")[0] for line in report.splitlines()}
    assert packages & {"numpy", "torch", "scipy", "matplotlib"} == {"numpy"}
