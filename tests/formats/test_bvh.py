import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from fmsam import load_clip
from fmsam.motion.benchmark_skeletons import BENCHMARK_SKELETONS
from tests.formats.reading import as_stored, assert_close, refusal
from tests.formats.synthetic import write_walk_bvh

ARM = """HIERARCHY
ROOT Base
{
  OFFSET 5 5 5
  CHANNELS 6 Zrotation Xrotation Yrotation Xposition Yposition Zposition
  JOINT Hinge
  {
    OFFSET 1 0 0
    CHANNELS 1 Yrotation
    JOINT Rigid
    {
      OFFSET 2 0 0
      CHANNELS 0
      End Site
      {
        OFFSET 0 3 0
      }
    }
  }
}
MOTION
Frames: 3
Frame Time: 0.033333
0 0 0 0 0 0 0
90 0 0 10 20 30 0
90 0 0 10 20 30 90.0
"""
ARM_POSES = [
    [[0, 0, 0], [1, 0, 0], [3, 0, 0], [3, 3, 0]],
    [[10, 20, 30], [10, 21, 30], [10, 23, 30], [7, 23, 30]],
    [[10, 20, 30], [10, 21, 30], [10, 21, 28], [7, 21, 28]],
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "an arm é.bvh"


@pytest.mark.parametrize(
    "text",
    [
        ARM,
        "\ufeff" + ARM.replace("\n", "\r\n"),
        ARM.replace("\n", "\r"),
        ARM.replace(" ", "\t").replace("\n", " \n\n"),
        ARM.replace("End Site", "end site").replace("Frame Time:", "frame time :"),
        ARM.replace("\n{", " {").replace("\n      {", "{"),
        " ".join(ARM[: ARM.index("MOTION")].split()) + "\n" + ARM[ARM.index("MOTION") :],
        ARM.replace("      CHANNELS 0\n", ""),
        ARM.replace(".", ","),
        "# exported\n" + ARM.rstrip(),
    ],
)
def test_each_joint_follows_its_own_channels_however_the_file_is_typed(path, text):
    clip = as_stored(path, text)
    assert_close(clip.positions, ARM_POSES)
    assert clip.joint_names == ("Base", "Hinge", "Rigid", "Rigid_End")
    assert (clip.parents, clip.fps, clip.assumptions.repairs) == ((-1, 0, 1, 2), 30, ())


def test_a_position_channel_replaces_that_part_of_the_offset(path):
    text = ARM.replace("OFFSET 1 0 0", "OFFSET 1 7 0").replace("1 Yrotation", "1 Yposition")
    assert_close(as_stored(path, text).positions[0, 1], [1, 0, 0])


def test_names_stay_whole_and_become_unique(path):
    text = ARM.replace("Base", "rig:Left  End.001").replace("Hinge", "End").replace("Rigid", "End")
    assert as_stored(path, text).joint_names == ("rig:Left  End.001", "End", "End_2", "End_End")


def test_several_roots(path):
    prop = "ROOT Prop\n{\nOFFSET 0 0 4\nCHANNELS 1 Xposition\n}\nMOTION"
    head, _ = ARM.replace("MOTION", prop).split("0 0 0 0 0 0 0")
    clip = as_stored(path, head + "0 0 0 0 0 0 0 8\n" * 3)
    assert clip.parents[-1] == -1
    assert_close(clip.positions[0, -1], [8, 0, 4])


@pytest.mark.parametrize("ending", ["", "90 0 0 1", "90 0 0 10 20 30 -"])
def test_whole_rows_are_kept_and_the_loss_is_reported(path, ending):
    text = ARM[: ARM.rindex("90 0 0")] + ending
    clip = as_stored(path, text)
    assert_close(clip.positions, ARM_POSES[:2])
    assert "says 3 frames, but the file holds 2" in clip.assumptions.repairs[-1]
    assert "repairs are off" in refusal(path, repair=False)


def test_a_lost_value_is_a_gap_in_the_joints_below_it(path):
    clip = as_stored(path, ARM.replace("90.0", "-1.#IND00"))
    assert np.isnan(clip.positions[2]).all(axis=1).tolist() == [False, False, True, True]
    assert clip.gaps.tolist() == [[2, 3]]


@pytest.mark.parametrize(
    ("written", "fps"),
    [(".0083333", 120), ("0.033", 30), ("0.0416667", 24), ("0.008", 125), ("0.033367", 29.97)],
)
def test_a_rounded_frame_time_gives_the_rate_that_was_meant(path, written, fps):
    assert as_stored(path, ARM.replace("0.033333", written)).fps == pytest.approx(fps, abs=1e-3)


def test_frame_time_zero_asks_for_the_rate(path):
    assert "--rate" in refusal(path, ARM.replace("0.033333", "0"))
    clip = load_clip(path, fps=50)
    assert (clip.fps, clip.assumptions.fps_basis) == (50, "given")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("OFFSET 1 0 0", "OFFSET 1 0", "line 8: OFFSET needs 3 numbers"),
        ("OFFSET 1 0 0", "OFFSET 1 a 0", "line 8: expected a number, found 'a'"),
        ("1 Yrotation", "2 Yrotation", "line 9: CHANNELS says '2' but lists 1"),
        ("1 Yrotation", "1 Wrotation", "line 9: unknown channel 'wrotation'"),
        ("}\nMOTION", "MOTION", "line 20: joint 'Base' lacks its '}'"),
        ("30 0\n", "30\n", "line 25: expected 7 values, found 6"),
        ("30 0\n", "30 0 0\n", "line 25: expected 7 values, found 8"),
        ("30 0\n", "30 zero\n", "line 25: expected a number, found 'zero'"),
        ("Frames: 3\n", "", "line 22: expected 'Frames:'"),
        (ARM[ARM.index("MOTION") :], "", "no motion"),
        (ARM[ARM.index("0 0 0 0 0 0 0") :], "", "no motion"),
        (ARM, "<html>", "line 1: expected HIERARCHY"),
    ],
)
def test_a_broken_file_is_refused_with_its_line_and_cause(path, old, new, message):
    assert message in refusal(path, ARM.replace(old, new))


def test_limits_on_nesting_joints_and_length(path):
    assert "deeper than the limit" in refusal(path, "ROOT a\n{\n" * 100_000)
    assert "2,000 joints" in refusal(path, "ROOT a\n{\n}\n" * 3000)
    assert "1,000,000 characters" in refusal(path, "x" * 2_000_000)
    wide = "ROOT a\n{\n}\n" * 1999 + "ROOT b\n{\nCHANNELS 1 Xposition\n}\n"
    motion = "MOTION\nFrames: 200000\nFrame Time: 0.01\n" + "1\n" * 200_000
    assert "250,000,000 points" in refusal(path, wide + motion)


def test_a_cmu_rig_has_the_benchmark_joints(walk):
    assert list(walk.joint_names) == BENCHMARK_SKELETONS["cmu"].joint_names
    assert walk.benchmark is None


def test_blocks_of_a_long_clip_join_up(tmp_path):
    long = load_clip(write_walk_bvh(tmp_path / "long.bvh", seconds=40))
    assert len(long.positions) == 2400
    assert np.abs(np.diff(long.positions, axis=0)).max() < 0.12


@given(st.integers(0, 2**32 - 1))
def test_random_chains_agree_with_scipy(tmp_path_factory, seed):
    random = np.random.default_rng(seed)
    header, values, expected = "", [], []
    place, facing = np.zeros(3), Rotation.identity()
    for joint in range(6):
        kinds = [axis + kind for axis in "XYZ" for kind in ("position", "rotation")]
        channels = random.permutation(kinds)[: random.integers(joint == 0, 7)]
        offset = random.uniform(-1, 1, 3)
        header += f"JOINT j{joint} {{\nOFFSET {' '.join(map(str, offset))}\n"
        header += f"CHANNELS {len(channels)} {' '.join(channels)}\n"
        turn = Rotation.identity()
        for channel in channels:
            values.append(random.uniform(-180, 180))
            if "position" in channel:
                offset["XYZ".index(channel[0])] = values[-1]
            else:
                turn = turn * Rotation.from_euler(channel[0], values[-1], degrees=True)
        place, facing = place + facing.apply(offset), facing * turn
        expected.append(place)
    motion = "MOTION\nFrames: 1\nFrame Time: 0.01\n" + " ".join(map(str, values))
    clip = as_stored(tmp_path_factory.mktemp("chain") / "a.bvh", header + "}\n" * 6 + motion)
    assert_close(clip.positions[0], expected, 1e-3)
