"""Which of a clip's joints stand for which of a model's."""

from dataclasses import dataclass


@dataclass(frozen=True)
class JointMapping:
    """For each model joint, the clip joints whose mean position it is."""

    sources: dict[str, tuple[str, ...]]
