"""A small walking humanoid, for any test that needs a motion file."""

from pathlib import Path

import numpy as np

from fmsam.motion.benchmark_skeletons import BENCHMARK_SKELETONS

CMU = BENCHMARK_SKELETONS["cmu"]
CENTIMETRES = np.array(CMU.offsets) * CMU.metres_per_unit * 100


def write_walk_bvh(path, seconds=4.0, seed=0, fps=60):
    """Write a curving walk on the 38 CMU joints, in centimetres, Y up. Returns the path.

    The seed varies the pace, the stride, the heading and the curve.
    """
    times = np.arange(round(seconds * fps)) / fps
    root, angles = _walk(times, np.random.default_rng(seed))
    still = (0, 0, 0)
    columns = [
        np.broadcast_to(angle, times.shape)
        for name in CMU.joint_names
        if not name.endswith("_End")
        for angle in angles.get(name, still)
    ]
    path = Path(path)
    with path.open("w") as file:
        file.write("HIERARCHY\n" + "".join(_joint_lines(0)))
        file.write(f"MOTION\nFrames: {len(times)}\nFrame Time: {1 / fps:.7f}\n")
        np.savetxt(file, np.column_stack([*root, *columns]), fmt="%.4f")
    return path


def _walk(times, random):
    """The root's place, and each moving joint's degrees about Y, X and Z."""
    cadence, stride = random.uniform(0.8, 1.1), random.uniform(18, 26)
    phase = 2 * np.pi * (cadence * times + random.random())
    heading = random.uniform(-np.pi, np.pi) + random.uniform(-0.3, 0.3) * times
    step = 5.6 * stride * cadence * np.gradient(times)
    root = (
        np.cumsum(step * np.sin(heading)),
        100 + 1.5 * np.cos(2 * phase),
        np.cumsum(step * np.cos(heading)),
    )
    angles = {"Hips": (np.degrees(heading), 2, 0), "Spine": (5 * np.sin(phase), 0, 0)}
    for side, sign in (("Left", 1), ("Right", -1)):
        swing = sign * np.sin(phase)
        bend = 5 + 14 * (1 + sign * np.cos(phase + 0.5)) ** 2
        # The rest pose has its legs 20 degrees apart, so each hinge is tilted by as much.
        angles[f"{side}UpLeg"] = (0, -stride * swing - 8, -20 * sign)
        angles[f"{side}Leg"] = (0.34 * sign * bend, 0.94 * bend, 0.0025 * sign * bend**2)
        angles[f"{side}Arm"] = (0, 0.8 * stride * swing, -82 * sign)
        angles[f"{side}ForeArm"] = (sign * (10 * swing - 25), 0, 0)
    return root, angles


def _joint_lines(joint, indent=""):
    name = CMU.joint_names[joint]
    is_end = name.endswith("_End")
    yield indent + ("End Site\n" if is_end else f"{'JOINT' if joint else 'ROOT'} {name}\n")
    yield f"{indent}{{\n"
    yield f"{indent}  OFFSET {' '.join(f'{value:.4f}' for value in CENTIMETRES[joint])}\n"
    if not is_end:
        channels = "3" if joint else "6 Xposition Yposition Zposition"
        yield f"{indent}  CHANNELS {channels} Yrotation Xrotation Zrotation\n"
    for child, parent in enumerate(CMU.parents):
        if parent == joint:
            yield from _joint_lines(child, indent + "  ")
    yield f"{indent}}}\n"
