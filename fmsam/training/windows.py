"""Training windows, cut on the device as they are needed and never stored.

They are drawn in stretches: runs of windows a few frames apart, which go on through a subject's
next takes. A stretch of one is a plain window.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fmsam.errors import FmsamError
from fmsam.forecasting.tasks.task import Coordinates, Task
from fmsam.models.memory import EARLIER_TAKE
from fmsam.models.mirror import Mirror
from fmsam.models.network import STRETCH_STRIDE, Batch, Layout, Recipe
from fmsam.motion.resampling import FRAME_TOLERANCE
from fmsam.training.corpus import Take

_JUMP_SHARE = 0.3  # of the stretches go on from somewhere else in their subject's takes
_REMEMBERING_SHARE = 0.6  # of them may read their subject's other takes,
_STRANGERS_SHARE = 0.2  # and these other people's too, to learn what those are worth


@dataclass(frozen=True)
class ClassNames:
    actions: Sequence[str]
    subjects: Sequence[str] = ()


class Windows:
    """A window is used if its past and its first future frame are whole.

    The rest of its future is marked unknown from the first gap, or the take's end, so that short
    takes are learnt from too. Frames of the corpus that are not in `takes` count as a gap.
    """

    def __init__(
        self,
        poses: np.ndarray,
        takes: list[Take],
        task: Task,
        labels: ClassNames,
        recipe: Recipe,
        device: torch.device,
        frames_beyond: int = 0,
    ) -> None:
        def tensor(values: object, kind: type = np.int64) -> Tensor:
            return torch.from_numpy(np.asarray(values, kind)).to(device)

        self.task, self.recipe, layout = task, recipe, task.layout
        self.length = layout.observed + layout.horizon + frames_beyond
        self.poses = tensor(poses, np.float32)
        self.mirror = Mirror(layout.mirror).to(device) if layout.mirror else None
        steps = np.array([take.fps / layout.fps for take in takes])
        actions = np.array([_number(take.recording.action, labels.actions) for take in takes])
        subjects = np.array([_number(take.recording.subject, labels.subjects) for take in takes])

        # Each frame's span of frames without a gap, named by its last; -1 for a frame in a gap.
        spans, owners = np.full(len(poses), -1), np.zeros(len(poses), np.int64)
        origins = []
        for number, take in enumerate(takes):
            frames = slice(take.start, take.stop + take.carried_on)
            ends, usable = _origins(poses[frames], steps[number], layout, recipe.augment)
            spans[frames], owners[frames] = np.where(ends < 0, -1, take.start + ends), number
            origins.append(take.start + usable)
        self.origins = tensor(np.concatenate(origins))
        if not len(self.origins):
            raise FmsamError("no clip has a stretch without gaps that is long enough to learn from")
        self.spans, self.owners = tensor(spans), tensor(owners)
        self.steps, self.actions = tensor(steps, np.float64), tensor(actions)
        self.subjects = tensor(subjects)
        self.interpolated = tensor([take.interpolated for take in takes], np.bool_)

        counts = np.array([len(each) for each in origins])
        # A clip at a higher rate has more origins, but no more motion.
        sizes = counts / np.maximum(steps, 1) if recipe.augment else counts.astype(float)
        self.per_epoch = round(sizes.sum())
        shares = sizes * _class_sizes(subjects, sizes) ** (recipe.subject_power - 1)
        if recipe.balance_actions:
            shares = shares * _class_sizes(actions, sizes) ** -0.5
        weights = (shares / np.maximum(counts, 1)).repeat(counts)
        self.weights = tensor(weights / weights.sum(), np.float64)
        self.cumulative = self.weights.cumsum(0)
        # For each take, which origins are its subject's: the first, and how many.
        firsts = counts.cumsum() - counts
        same = [
            np.flatnonzero(subjects == each) if each >= 0 else [n]
            for n, each in enumerate(subjects)
        ]
        self.subject_origins = tensor([(firsts[own[0]], counts[own].sum()) for own in same])

    def draw(self, count: int, varied: bool = True) -> Batch:
        """Random windows, in stretches if `varied`. Nothing here waits for the device."""
        stretch = min(self.recipe.stretch, count) if varied else 1
        rolls = torch.rand(count // stretch, device=self.poses.device, dtype=torch.float64)
        chosen = torch.searchsorted(self.cumulative, rolls).clamp(max=len(self.origins) - 1)
        return self._batch(self.origins[chosen], stretch, varied and self.recipe.augment)[0]

    def spread(
        self, count: int, batch_size: int, whole: bool
    ) -> Iterator[tuple[Batch, Coordinates]]:
        """Up to `count` distinct, unvaried windows; the same ones every time.

        Any leading run of them is a fair sample. `whole` asks for fully known futures.
        """
        seeded = torch.Generator().manual_seed(0)
        waits = torch.empty(len(self.origins)).exponential_(generator=seeded).to(self.poses.device)
        waits = waits / self.weights
        if whole:
            reach = self.task.layout.horizon * self.steps[self.owners[self.origins]]
            waits[self.spans[self.origins] - self.origins < reach - FRAME_TOLERANCE] = torch.inf
        count = min(count, int(waits.isfinite().sum()))
        for origins in self.origins[waits.topk(count, largest=False).indices].split(batch_size):
            if len(origins):
                yield self._batch(origins, 1, varied=False)

    def _batch(self, origins: Tensor, stretch: int, varied: bool) -> tuple[Batch, Coordinates]:
        layout, device = self.task.layout, origins.device
        frames, jumped, retimed = self._frames(origins, stretch, varied)
        before = (frames + FRAME_TOLERANCE).floor()
        share = (frames - before).clamp(min=0)
        # A stretch that runs off the corpus's end goes on from its start, as another span.
        ends = torch.stack([before.long(), before.long() + (share > FRAME_TOLERANCE)])
        before, after = wrapped = ends % len(self.poses)
        spans, later = torch.where(
            self.spans[wrapped] < 0, -1, self.spans[wrapped] + ends - wrapped
        )
        spans = torch.where(spans == later, spans, -1)
        first, second = (self.poses.index_select(0, at.flatten()) for at in (before, after))
        poses = first.lerp_(second, share.float().view(-1, 1, 1)).unflatten(0, frames.shape)
        if varied:
            if self.mirror is not None:
                flipped = torch.rand(len(poses), 1, 1, 1, device=device) < 0.5
                poses = torch.where(flipped, self.mirror(poses), poses)
            poses = self.task.vary(poses)

        # A window ends where its span does, or where the stretch jumps. Its last pose is then held.
        spans = torch.where(spans < 0, -1, 2 * spans + jumped)
        spans = spans.unfold(1, self.length, STRETCH_STRIDE)
        whole = ((spans == spans[..., :1]) & (spans >= 0)).cumprod(-1)
        rows = torch.arange(frames.numel(), device=device).view_as(frames)
        rows = rows.unfold(1, self.length, STRETCH_STRIDE)
        rows = rows[..., :1] + (whole.cumsum(-1) - 1).clamp(min=0)
        observed, future = (
            poses.flatten(0, 1).index_select(0, part.flatten()).unflatten(0, part.shape)
            for part in rows.tensor_split([layout.observed], dim=-1)
        )
        observed = (self.task.vary_observed(observed) if varied else observed).flatten(0, 1)
        coordinates = self.task.coordinates_of(observed).plain
        # What is still NaN lies in a gap, in a window that is not used.
        observed, future = (
            coordinates.to_local(each).nan_to_num_() for each in (observed, future.flatten(0, 1))
        )

        at = before[:, layout.observed - 1 :: STRETCH_STRIDE][:, :stretch]
        owners, used = self.owners[at], whole[..., layout.observed] > 0
        subjects = torch.where(used, self.subjects[owners], -1)
        # Each stretch has proportions of its own, and so shows another person.
        people = subjects * len(at) + torch.arange(len(at), device=device)[:, None] * (stretch > 1)
        batch = Batch(
            observed=observed,
            future=future[:, : layout.horizon],
            known=whole.flatten(0, 1)[:, layout.observed :][:, : layout.horizon].float(),
            action=torch.where(used, self.actions[owners], -1).flatten(),
            subject=people.clamp(min=-1).flatten(),
            beyond=future[:, layout.horizon :],
            interpolated=(self.interpolated[owners] | retimed).flatten().float(),
            ages=self._ages(at, spans[..., 0], subjects) if stretch > 1 else None,
        )
        return batch, coordinates

    def _frames(self, origins: Tensor, stretch: int, varied: bool) -> tuple[Tensor, ...]:
        """Fractional frames (stretches, frames), which lie after a jump, and which are retimed."""
        steps, device = self.steps[self.owners[origins], None], origins.device
        ticks = torch.arange(self.length + (stretch - 1) * STRETCH_STRIDE, device=device)
        shown = (ticks - (self.task.layout.observed - 1)).to(steps).expand(len(origins), -1)
        shown = self.task.playback(shown) * self._paces(len(origins)) if varied else shown
        offsets = shown * steps
        frames = origins[:, None] + offsets
        jumped = torch.zeros_like(frames, dtype=torch.bool)
        if stretch > 1:
            jumps, where, when = torch.rand(3, len(origins), 1, device=device)
            first, count = self.subject_origins[self.owners[origins]].T[..., None]
            other = self.origins[(first + (where * count).long()).clamp(max=len(self.origins) - 1)]
            jumped = (jumps < _JUMP_SHARE) & (ticks > (0.2 + 0.5 * when) * len(ticks))
            frames = torch.where(
                jumped, other + offsets - (0.45 * len(ticks) * steps).round(), frames
            )
        return frames, jumped, (shown % 1 != 0).any(dim=1, keepdim=True)

    def _paces(self, count: int) -> Tensor:
        """(stretches, 1): how fast each is played, and below zero if backwards."""
        retimed, by, backwards = torch.rand(3, count, 1, device=self.poses.device)
        paces = (self.recipe.retiming * (2 * by - 1) * (retimed < 0.5)).exp()
        return torch.where(backwards < self.recipe.reversed_share, -paces, paces)

    def _ages(self, origins: Tensor, spans: Tensor, subjects: Tensor) -> Tensor:
        """Which of its stretch's windows each one may read. None shows it its own future."""
        layout = self.task.layout
        ticks = STRETCH_STRIDE * torch.arange(origins.shape[1], device=origins.device)
        ages = (ticks[:, None] - ticks - layout.horizon).float()
        ages = torch.where(ages < 0, torch.inf, ages)
        reach = 2 * self.length * self.steps[self.owners[origins]][..., None]
        apart = ((origins[..., None] - origins[:, None]).abs() > reach) | (
            self.owners[origins][..., None] != self.owners[origins][:, None]
        )
        roll = torch.rand(len(origins), 1, 1, device=origins.device)
        same_person = (subjects[..., None] == subjects[:, None]) & (subjects[:, None] >= 0)
        remembers = roll < torch.where(same_person, _REMEMBERING_SHARE, _STRANGERS_SHARE)
        others = torch.where(remembers & apart, EARLIER_TAKE, torch.inf)
        return torch.where(spans[..., None] == spans[:, None], ages, others)


def _origins(
    poses: np.ndarray, step: float, layout: Layout, any_phase: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Of one take: each frame's last frame before a gap, or -1 in one; and the usable origins."""
    frames, missing = np.arange(len(poses)), np.isnan(poses[..., 0])
    gaps = (missing & ~missing.all(axis=0)).any(axis=1) | missing.all()
    breaks = np.r_[-1, frames[gaps], len(frames)]
    following = breaks.searchsorted(frames)
    firsts, ends = breaks[following - 1] + 1, np.where(gaps, -1, breaks[following] - 1)
    history = (layout.observed - 1) * step
    if not any_phase:
        ticks = np.ceil(np.arange(history, len(poses) - 1, step) - FRAME_TOLERANCE)
        frames = np.unique(ticks.astype(np.int64))
    usable = frames - firsts[frames] >= history - FRAME_TOLERANCE
    return ends, frames[usable & (ends[frames] - frames >= step - FRAME_TOLERANCE)]


def _class_sizes(classes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.maximum(np.bincount(classes + 1, sizes)[classes + 1], 1)


def _number(label: str | None, names: Sequence[str]) -> int:
    return names.index(label) if label in names else -1
