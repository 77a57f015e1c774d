"""Coarser versions of any skeleton, for the multi-scale networks."""

from collections.abc import Sequence

Groups = tuple[tuple[int, ...], ...]

_SCALES = 3


def scale_groups_of(parents: Sequence[int]) -> tuple[Groups, ...]:
    """Each scale joins neighbours in the tree in pairs, from the tips inwards."""
    parents, scales = _one_tree(parents), []
    for _ in range(_SCALES):
        groups = _paired(parents)
        group_of = {joint: number for number, group in enumerate(groups) for joint in group}
        parents = [group_of.get(parents[group[0]], -1) for group in groups]
        scales.append(groups)
    return tuple(scales)


def _one_tree(parents: Sequence[int]) -> list[int]:
    """Hang each root from the one before: loose markers are usually listed part by part."""
    roots = [joint for joint, parent in enumerate(parents) if parent < 0]
    earlier = dict(zip(roots[1:], roots, strict=False))
    return [earlier.get(joint, parent) for joint, parent in enumerate(parents)]


def _paired(parents: Sequence[int]) -> Groups:
    """Groups of a joint and at most one of its children, the joint first."""

    def depth(joint: int) -> int:
        return 0 if joint < 0 else 1 + depth(parents[joint])

    free, groups = set(range(len(parents))), []
    for joint in sorted(free, key=depth, reverse=True):
        if joint in free:
            groups.append((parents[joint], joint) if parents[joint] in free else (joint,))
            free -= set(groups[-1])
    return tuple(sorted(groups))
