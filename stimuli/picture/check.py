"""Checking a study's pictures and patterns against the rig, without opening a screen."""

import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

from ...calibration.display.profile import ScreenMode
from ...calibration.timing.profile import latest_timing
from ...study.display import DisplayRig, Drawing, Picture, PictureSettings, Visual
from ...study.errors import Findings
from ...study.functions import Parameters
from ...study.rig import Rig
from ...study.stimuli import Entry
from .geometry import in_pixels
from .looks import without_effect
from .screen_check import ScreenCheck, try_function
from .sources import source_of
from .survey import ImageSummary
from .varying import varied

UNLIKE_SIZES = 1.2
MAX_THREADS = 4  # each holds a decoded image


def inspect(
    entries: list[Entry],
    settings: PictureSettings,
    n_positions: int,
    rig: Rig | None,
    rig_folder: Path,
    stimuli_folder: Path,
    findings: Findings,
    begun: bool = False,
    extremes: Sequence[Sequence[Parameters]] = (),
) -> list[Visual | None]:
    """Give one source for each entry, or None where there is a problem with it.

    A study that has `begun` must stay as it is, so what has no effect in it is only noted. `extremes` has, for each
    entry, the parameters at the ends of the ranges that a procedure may ask for.
    """
    real_rig = rig if rig and not rig.virtual else None
    if real_rig and "display" not in real_rig.network.remote:  # a study of sounds, too, has its buttons on the screen
        with findings.catching():
            _refuse_stale_timing(real_rig.display, rig_folder)
    if not entries:
        return []
    mistakes = list(_mistakes(settings))
    for mistake in mistakes:
        findings.problem(mistake)
    for text in without_effect(entries, settings):
        (findings.note if begun else findings.problem)(text)
    sources: list[Visual | None] = [None] * len(entries)
    surveys: dict[str, ImageSummary] = {}
    extremes = extremes or [()] * len(entries)
    with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as pool:
        jobs = [pool.submit(source_of, *row, settings, stimuli_folder) for row in zip(entries, extremes, strict=True)]
        try:
            for index, (entry, job) in enumerate(zip(entries, jobs, strict=True)):
                with findings.catching(entry.place):
                    sources[index], found = job.result()
                    surveys |= {entry.file: found} if found else {}
        finally:
            pool.shutdown(cancel_futures=True)  # so that Ctrl-C need not wait for a thousand files
    _check_highlights(surveys, settings, findings)
    _note_conversions(surveys, findings)
    visuals = [source for source in sources if source]
    _note_sizes(in_pixels(visuals), settings, findings)
    rows = zip(entries, sources, extremes, strict=True)
    variants = [(entry, varied(source, each)) for entry, source, ends in rows if source for each in ends or [{}]]
    every = [variant for _, variant in variants] + (visuals if any(extremes) else [])
    for problem in _duration_mistakes(settings, every):
        findings.problem(problem)
    screen = None
    if real_rig and visuals and not mistakes:
        with findings.catching():
            screen = ScreenCheck(real_rig.display, rig_folder, settings, findings)
            screen.check(every, n_positions)
    for entry, variant in variants:
        if isinstance(variant, Drawing):
            with findings.catching(entry.place):
                try_function(variant, screen, stimuli_folder)
    return sources


def _refuse_stale_timing(rig: DisplayRig, rig_folder: Path) -> None:
    in_use = f"screen {rig.screen}"
    in_use += " with {}×{} pixels".format(*rig.resolution_px) if rig.resolution_px else ""
    in_use += f" at {rig.refresh_hz:g} Hz" if rig.refresh_hz else ""
    latest_timing(rig_folder, ScreenMode, lambda mode: mode.suits(rig), in_use)


def _mistakes(s: PictureSettings) -> Iterator[str]:
    """Yield a message for keys of `[picture]` that contradict each other."""
    is_ring = s.shape(2) == "ring"
    if s.envelope == "gaussian" and not s.envelope_s:
        yield "A Gaussian envelope needs its standard deviation. Add picture.envelope_s."
    if s.envelope == "none" and s.envelope_s:
        yield 'picture.envelope_s has no effect. Add envelope = "gaussian" or "cosine".'
    if s.background is not None and s.background_cd_m2 is not None:
        yield "picture.background and picture.background_cd_m2 are both given. Keep one."
    if s.black_cd_m2 is not None and s.black_cd_m2 >= (s.white_cd_m2 or 0):
        yield "picture.black_cd_m2 needs a picture.white_cd_m2 above it. Add or raise that."
    if s.sequential and (s.layout or s.spacing_deg or s.radius_deg):
        yield "Sequential pictures stand at the centre. Take layout, spacing_deg and radius_deg out of [picture]."
    elif s.radius_deg and not is_ring:
        yield 'picture.radius_deg is for layout = "ring". Use spacing_deg.'
    elif s.spacing_deg and is_ring:
        yield "picture.spacing_deg is for a row or a grid. Use radius_deg."
    if s.pixel_for_pixel and s.same_size:
        yield "picture.same_size resizes images, which picture.pixel_for_pixel forbids. Keep one."
    if s.reference == "toggle" and not s.show_question:
        yield "The button that toggles the reference needs the room that show_question = false takes. Remove that."
    if s.sequential and s.reference:
        yield "Sequential pictures show their reference in its turn. Take picture.reference out."


def _duration_mistakes(s: PictureSettings, visuals: list[Visual]) -> Iterator[str]:
    shortest_s = min((visual.duration_s or s.duration_s or 0 for visual in visuals), default=math.inf)
    if s.reference == "toggle" and any(visual.duration_s or s.duration_s for visual in visuals):
        yield "A picture with a duration could go before its reference is toggled. Remove duration_s, or flicker it."
    if s.envelope != "none" and not shortest_s:
        yield "picture.envelope needs picture.duration_s. Add it."
    elif s.envelope == "cosine" and s.envelope_s and 2 * s.envelope_s > shortest_s:
        yield f"The two cosine ramps are longer than a duration of {shortest_s:g} s. Halve that for picture.envelope_s."


def _check_highlights(surveys: dict[str, ImageSummary], settings: PictureSettings, findings: Findings) -> None:
    worst = max(surveys, key=lambda file: surveys[file].clipped_share, default=None)
    if worst is None or not surveys[worst].clipped_share:
        return
    shares = [found.clipped_share for found in surveys.values()]
    amount = (
        f"{100 * fmean(shares):.2g}% of all pixels, in {sum(map(bool, shares))} of {len(shares)} images "
        f"(most in {worst}: {100 * max(shares):.2g}%)"
    )
    if settings.clip_highlights:
        findings.note(f"Highlights are clipped at white: {amount}.")
    else:
        brightest = max(found.brightest for found in surveys.values())
        findings.problem(
            f"Highlights are up to {brightest:.3g} times brighter than white: {amount}. "
            "Under [picture], lower exposure, or allow it with clip_highlights = true."
        )


def _note_conversions(surveys: dict[str, ImageSummary], findings: Findings) -> None:
    shares = {file: found.outside_share for file, found in surveys.items() if found.converted}
    if not shares:
        return
    worst = max(shares, key=shares.__getitem__)
    findings.note(f"Images in CMYK or with a colour profile are converted to sRGB: {len(shares)}, such as {worst}.")
    if shares[worst]:
        findings.note(
            f"Colours that sRGB lacks are clipped to it in {sum(map(bool, shares.values()))} of the images (most in "
            f"{worst}: about {100 * shares[worst]:.3g}% of its pixels)."
        )


def _note_sizes(pictures: list[Picture], settings: PictureSettings, findings: Findings) -> None:
    """Note unlike sizes. Size sways most judgements, but it may also be what is judged."""
    if not pictures:
        return
    sides = [(max(picture.size_px), picture.file) for picture in pictures]
    (least_px, smallest), (max_px, largest) = min(sides), max(sides)
    if settings.same_size and max_px > least_px:
        findings.note(f"Each image's longer side is brought down to the {least_px} pixels of {smallest}.")
    elif max_px > UNLIKE_SIZES * least_px:
        remedy = "crop them" if settings.pixel_for_pixel else "add same_size = true or a size_deg under [picture]"
        findings.note(
            f"The pictures will differ in size on the screen, as their files do: {smallest} has {least_px} pixels and "
            f"{largest} {max_px}. To show them alike, {remedy}."
        )
