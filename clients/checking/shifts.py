"""How adding or removing a stimulus shifts the others: the softest sound sets their gain, and one image their size."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from ...controller.enrol import fellows_in, refuse_other_task
from ...drivers.display.geometry import Layout, View, in_pixels
from ...protocol import journal
from ...protocol.events import DriverJoined, Opened, Started
from ...study.audio import Sound
from ...study.display import Picture
from ...study.stimuli import Source
from ...study.tables import number

NEGLIGIBLE_DB = 0.5
NEGLIGIBLE_SIZE = 0.01
ANY_SIZE_FITS_PX = 10**9

Staged = tuple[Started, Sequence[Source]]


def refuse_other_stimuli(data: Path, wanted: Started, sources: Sequence[Source]) -> None:
    """Refuse a new participant as the controller would, and also for a shift, which it takes drivers' code to tell."""

    def shifts(path: Path, old: Started) -> Iterator[str]:
        if opened := journal.last(path, Opened):
            if old.stimuli != wanted.stimuli:
                yield from _of_loudness((old, opened.sources), (wanted, sources))
            yield from _of_size((old, opened.sources), (wanted, sources), _screen(path))

    refuse_other_task(fellows_in(data, wanted), wanted, shifts)


def _of_loudness(old: Staged, new: Staged) -> Iterator[str]:
    before, now = _matched(*old), _matched(*new)
    for group in (group for group in now if group in before):
        if not (common := before[group].keys() & now[group].keys()):
            continue
        kept = [[each[group][key] for key in common] for each in (before, now)]
        # Each gain follows the day's calibration. The mean level, or else the gain of the softest, does not.
        by_level = {sound.reference_db_spl is not None for sounds in kept for sound, _ in sounds}
        if by_level == {True}:
            was_db, is_db = (fmean((sound.level_db_spl or 0) - db for sound, db in sounds) for sounds in kept)
        else:
            was_db, is_db = (max(sound.gain_db - db for sound, db in sounds) for sounds in kept)
        if len(by_level) == 1 and abs(is_db - was_db) > NEGLIGIBLE_DB:
            yield (
                f"with sounds added or removed, match_loudness plays the others{f' of {group}' * bool(group)} "
                f"{abs(is_db - was_db):.1f} dB {'louder' if is_db > was_db else 'softer'}"
            )


def _matched(started: Started, sources: Sequence[Source]) -> dict[str, dict[tuple[str, str], tuple[Sound, float]]]:
    """By group, and then by name and content: each sound that is matched in loudness, and its own offset in dB."""
    groups = {}
    for stimulus in started.stimuli:
        for view, cells in zip(stimulus.views, stimulus.shaping(), strict=True):
            if isinstance(sound := sources[view], Sound) and sound.matched:
                offset_db = number(cells.get("offset_db", "0"))
                groups.setdefault(stimulus.group, {})[stimulus.name, sound.sha256] = sound, offset_db
    return groups


def _of_size(old: Staged, new: Staged, screen: View) -> Iterator[str]:
    before, now = _sides_px(*old, screen), _sides_px(*new, screen)
    for digest, (file, side_px) in now.items():
        if digest in before and abs(side_px / (was_px := before[digest][1]) - 1) > NEGLIGIBLE_SIZE:
            yield f"the images are sized together, and {file} would go from {was_px} to {side_px} pixels"
            return


def _sides_px(started: Started, sources: Sequence[Source], screen: View) -> dict[str, tuple[str, int]]:
    """By content: the file and the longer side of each image that has no size in degrees."""
    pictures = in_pixels([source for source in sources if isinstance(source, Picture)])
    layout = Layout(screen, started.study.picture, pictures, started.slots)
    return {picture.sha256: (picture.file, max(layout.size_px(picture))) for picture in pictures}


def _screen(path: Path) -> View:
    """That of an earlier session. Both sets are laid out on it, since the rig may change."""
    for joined in journal.read(path, DriverJoined):
        match joined.facts:
            case {"width_px": int(width_px), "height_px": int(height_px), "px_per_deg": px_per_deg}:
                return View((width_px, height_px), math.degrees(float(px_per_deg or math.nan)))
    return View((ANY_SIZE_FITS_PX, ANY_SIZE_FITS_PX))
