"""Options that several commands share.

Those for reading a clip are keywords of `load_clip`, where `--rate` is called `fps`.
"""

from pathlib import Path
from typing import Annotated

import typer

ClipPath = Annotated[Path, typer.Argument(metavar="CLIP", help="A motion file.")]
Unit = Annotated[
    str | None,
    typer.Option("--unit", help="The file's unit: m, cm, mm, in, cmu, dm, ft, or metres per unit."),
]
Up = Annotated[str | None, typer.Option("--up", help="The file's up axis: y, z, x, -y, -z or -x.")]
Rate = Annotated[float | None, typer.Option("--rate", help="The file's frames a second.")]
TPose = Annotated[
    bool | None,
    typer.Option("--t-pose/--no-t-pose", help="Whether the first frame is a rest pose."),
]
Repair = Annotated[
    bool,
    typer.Option(
        "--repair/--no-repair",
        help="Without repair, values are taken as stored, and a damaged file is refused.",
    ),
]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
