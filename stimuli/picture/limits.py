"""What a screen cannot show. `psyrig check` asks with what the rig file says, and the driver with what it finds."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, product

from ...study.display import DURATION_TOLERANCE, DisplayRig, Pattern, Picture, PictureSettings, Symbol, Visual
from .geometry import Layout, Point, Rectangle, View, in_pixels, photodiode_box, uses_degrees
from .light import ScreenResponse

MAX_PANNED_PX = 8192  # it is held whole by the graphics card, with 16 bytes for each pixel
CALIBRATE = "Run: psyrig calibrate display --rig RIG"


def frames(duration_s: float, refresh_hz: float) -> int:
    return max(1, round(duration_s * refresh_hz))


def uncalibrated_problem(screen: object) -> str:
    return f"The study states a luminance or a contrast, and {screen} has no calibration. {CALIBRATE}"


def viewing_problems(rig: DisplayRig, settings: PictureSettings, visuals: Sequence[Visual]) -> Iterator[str]:
    if uses_degrees(settings, visuals) and not (rig.width_cm and rig.distance_cm):
        yield (
            "The study gives sizes in degrees. Under [display] in the rig file, add width_cm (of the screen's lit "
            "area) and distance_cm (from the eyes)."
        )


def timing_problems(settings: PictureSettings, visuals: Sequence[Visual], refresh_hz: float) -> Iterator[str]:
    spans_s = [
        ("picture.duration_s", settings.duration_s),
        ("picture.gap_s", settings.gap_s if settings.sequential else None),
        ("picture.flicker_s", settings.flicker_s if settings.reference == "flicker" else None),
        *(("duration_s", visual.duration_s) for visual in visuals),
    ]
    for key, span_s in dict.fromkeys(spans_s):
        if span_s:
            whole_s = frames(span_s, refresh_hz) / refresh_hz
            if not math.isclose(whole_s, span_s, rel_tol=DURATION_TOLERANCE):
                yield (
                    f"{key} = {span_s:g} is {span_s * refresh_hz:.1f} frames at {refresh_hz:.0f} Hz. "
                    f"Use a whole number of frames, such as {whole_s:.4f} s."
                )


def picture_problems(
    layout: Layout, visuals: Sequence[Visual], response: ScreenResponse, refresh_hz: float
) -> Iterator[str]:
    """Yield what an open screen cannot show of these pictures. The driver asks again for each varied one."""
    yield from resolution_problems(layout.view, visuals)
    yield from motion_problems(visuals, refresh_hz)
    yield from light_problems(response, layout.settings, visuals, pile_up(layout, visuals))
    if any(
        side > room for visual in visuals for side, room in zip(layout.shown_px(visual), layout.largest_px, strict=True)
    ):
        yield "A picture is larger than the procedure said that any would be, and would not fit its place."


def motion_problems(visuals: Sequence[Visual], refresh_hz: float) -> Iterator[str]:
    rates_hz = [(abs(each.drift_hz), each.counterphase_hz) for each in visuals if isinstance(each, Pattern)]
    # At half the frame rate, counterphase still alternates, but a drift has no direction.
    if any(drift >= refresh_hz / 2 or drift + counterphase > refresh_hz / 2 for drift, counterphase in rates_hz):
        yield (
            f"At {refresh_hz:.0f} frames a second, a pattern must change at less than {refresh_hz / 2:.0f} Hz. "
            "Lower drift_hz or counterphase_hz."
        )


def layout_problems(layout: Layout, photodiode: str | None = None) -> Iterator[str]:
    view, area = layout.view, layout.area
    if layout.settings.pixel_for_pixel and layout.scale < 1:
        yield _reduction_problem(layout)
    boxes = [Rectangle.around(centre, layout.largest_px) for centre in layout.centres(layout.max_positions).values()]
    if layout.crops and max((max(each.size_px) for each in in_pixels(layout.visuals)), default=0) > MAX_PANNED_PX:
        yield f"An image that is panned may have {MAX_PANNED_PX} pixels a side. Crop it, or set picture.crop = false."
    if any(box.overlap(area) != box for box in boxes):
        width = max(box.right for box in boxes) - min(box.left for box in boxes)
        height = max(box.bottom for box in boxes) - min(box.top for box in boxes)
        hint = ", or set show_question = false" if area != view.box and not layout.settings.sequential else ""
        yield (
            f"The stimuli need {width}×{height} pixels, and the screen has {area.size[0]}×{area.size[1]} for them. "
            f"Make them smaller or closer under [picture], or seat the participant nearer{hint}."
        )
    has_pictures = any(not isinstance(visual, Pattern) for visual in layout.visuals)
    if has_pictures and not layout.settings.sequential and any(a.overlap(b) for a, b in combinations(boxes, 2)):
        yield "The images would overlap. Under [picture], lower size_deg, or raise spacing_deg or radius_deg."
    strips = [layout.strip_under(box) for box in boxes if layout.settings.captions and not layout.settings.sequential]
    is_crowded = any(a.overlap(b) for a, b in (*product(strips, boxes), *combinations(strips, 2)))
    if is_crowded or any(strip.bottom > area.bottom + 1 for strip in strips):
        yield (
            "There is no room for a slider under each picture. Lower procedure.per_page, or under [picture] make the "
            "pictures smaller or further apart."
        )
    if photodiode and any(box.overlap(photodiode_box(photodiode, *view.size_px)) for box in boxes):
        yield "The photodiode's patch would cover a corner of a stimulus. Make them smaller under [picture]."


def resolution_problems(view: View, visuals: Sequence[Visual]) -> Iterator[str]:
    finest_cpd = max((visual.frequency_cpd for visual in visuals if isinstance(visual, Pattern)), default=0)
    if finest_cpd > view.px_per_deg / 2:
        yield (
            f"{finest_cpd:g} cycles per degree is finer than the screen's pixels, which allow "
            f"{view.px_per_deg / 2:.1f}. Lower frequency_cpd, or seat the participant farther away."
        )


def _reduction_problem(layout: Layout) -> str:
    width, height = layout.room_px
    worst = max(in_pixels(layout.visuals), key=lambda each: max(each.size_px[0] / width, each.size_px[1] / height))
    hint = "" if layout.settings.sequential else ", or make room with show_question = false or sequential = true"
    return (
        f"picture.pixel_for_pixel is set, but {worst.file} has {worst.size_px[0]}×{worst.size_px[1]} pixels, and the "
        f"screen has {int(width)}×{int(height)} for each image. Crop the images, use a larger screen{hint}."
    )


def light_problems(
    response: ScreenResponse, settings: PictureSettings, visuals: Sequence[Visual], pile_up: float = 1.0
) -> Iterator[str]:
    """Yield the luminances that the screen cannot give. Overlapping patterns' windows add up to `pile_up`."""
    reach = response.reach

    def beyond(light: float) -> bool:
        return not response.reaches(response.luminance_cd_m2(light))

    background = response.background(settings)
    if beyond(background):
        yield f"picture.background_cd_m2 = {settings.background_cd_m2:g}, but {reach}. Choose a value in that range."
    elif contrast := max((visual.contrast for visual in visuals if isinstance(visual, Pattern)), default=0):
        amplitude = response.amplitude(contrast * pile_up, background)
        if beyond(background - amplitude) or beyond(background + amplitude):
            low, high = (response.luminance_cd_m2(background + sign * amplitude) for sign in (-1, 1))
            where = " in patterns that overlap" if pile_up > 1.001 else ""
            yield (
                f"A contrast of {contrast:g}{where} needs {round(low, 6):z.3g} to {high:.4g} cd/m², but {reach}. "
                "Lower the contrast, or change the background."
            )
    for contrast in sorted({visual.contrast for visual in visuals if isinstance(visual, Symbol) and visual.contrast}):
        if not response.reaches(needed_cd_m2 := response.luminance_cd_m2(background) * (1 + contrast)):
            yield f"A contrast of {contrast:g} needs {needed_cd_m2:.4g} cd/m², but {reach}. Bring it nearer to 0."
    if pictures := [visual for visual in visuals if isinstance(visual, Picture)]:
        black, white = response.image_range(settings)
        darkest = min(pictures, key=lambda picture: picture.darkest)
        if beyond(white):
            yield f"picture.white_cd_m2 = {settings.white_cd_m2:g}, but {reach}. Choose a value in that range."
        elif beyond(light := black + min(darkest.darkest, 1) * (white - black)):
            yield (
                f"{darkest.file} goes down to {max(response.luminance_cd_m2(light), 0):.3g} cd/m², but {reach}. Lift "
                f"the images' black under [picture]: black_cd_m2 = {math.ceil(response.black_cd_m2 * 100) / 100:g}"
            )


def pile_up(layout: Layout, visuals: Sequence[Visual]) -> float:
    """Return the largest sum of the patterns' windows, at their centres, between each two, and amid all."""
    shapes = {(v.sd_deg or math.inf, v.size_deg) for v in visuals if isinstance(v, Pattern)}
    if not shapes or layout.settings.sequential:
        return 1.0
    centres = list(layout.centres(layout.max_positions).values())
    between = [((x + u) / 2, (y + v) / 2) for (x, y), (u, v) in combinations(centres, 2)]

    def window(point: Point, centre: Point) -> float:
        r_deg = math.dist(point, centre) / layout.view.px_per_deg
        return max((math.exp(-0.5 * (r_deg / sd) ** 2) for sd, size in shapes if r_deg < size / 2), default=0)

    return max(sum(window(point, c) for c in centres) for point in [*centres, *between, layout.view.box.centre])
