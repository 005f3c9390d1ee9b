"""The report of a display calibration, made from its profile alone."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ...calibration.display.bench import Verification
from ...calibration.display.procedure import TARGET_ERROR
from ...calibration.display.profile import DisplayProfile
from ...calibration.display.readings import PRIMARIES, Reading
from .page import Chart, Flag, PageTable, Section, write_page
from .style import BLUE, FAINT, GREEN, GREY, INK, RED, new_figure, styled

INKS = {"grey": INK, "white": INK, "red": RED, "green": GREEN, "blue": BLUE}
SRGB_XY = [(0.64, 0.33), (0.30, 0.60), (0.15, 0.06)]
NOTABLE_DRIFT, NOTABLE_NON_ADDITIVITY = 0.01, 0.03


def warnings(profile: DisplayProfile) -> list[str]:
    """List what limits a profile that may well have passed."""
    found, readings = Verification.model_validate(profile.verification), _readings(profile)
    excess = max(found.additivity.values(), key=abs, default=0)
    outliers, beyond = sum(r.outlier for r in readings), sum(r.luminance_cd_m2 is None for r in readings)
    cases = {
        f"The light drifted by {found.drift:+.1%} during the readings; the curve is that of their end. "
        "Let the screen warm up for longer.": abs(found.drift) > NOTABLE_DRIFT,
        f"The sum of the primaries differs from the grey by {excess:+.1%}. Greys are right, but colours are less "
        "exact.": abs(excess) > NOTABLE_NON_ADDITIVITY,
        f"The curve is known only to ±{found.uncertainty:.2%}, since the meter is noisy or the curve "
        "uneven.": found.uncertainty > 1.5 * TARGET_ERROR,
        f"Readings left out because they disagreed with their repeats: {outliers}.": outliers,
        f"Readings out of the meter's range: {beyond}. The curve is extrapolated there.": beyond,
    }
    return [text for text, holds in cases.items() if holds]


def write_report(path: Path, profile: DisplayProfile, rig_name: str) -> None:
    found, readings = Verification.model_validate(profile.verification), _readings(profile)
    span_cd_m2 = profile.white_cd_m2 - profile.black_cd_m2
    facts = [
        ("Black and white", f"{profile.black_cd_m2:.2f} and {profile.white_cd_m2:.1f} cd/m²"),
        ("Background", f"{profile.black_cd_m2 + (profile.background or 0) * span_cd_m2:.1f} cd/m²"),
        ("Patch", f"{found.patch_area:.1%} of the screen"),
        ("Meter", profile.meter),
        ("Readings", f"{found.total_readings}, each with {found.noise:.2%} noise"),
        ("Drift during the readings", f"{found.drift:+z.2%}"),
        ("Largest standard error of the curve", f"{found.uncertainty:.2%}"),
        ("The system's gamma ramp", "is watched for changes" if profile.ramp else "cannot be read here"),
    ]
    if found.passed:
        verdict = Flag(f"Passed. {found} Check it each day with: psyrig calibrate display --verify", "good")
    else:
        verdict = Flag(f"Failed, so no profile was stored. {found} {found.advice} Then calibrate again.", "bad")
    checked = [(f"{v.requested_cd_m2:.2f}", f"{v.measured_cd_m2:.2f}", f"{v.error:+z.2%}") for v in found.levels]
    error = [
        Chart(_errors(profile, found, readings), "The band is the limit. Greys under 3% of white are omitted."),
        PageTable(["Requested (cd/m²)", "Measured (cd/m²)", "Error"], checked, "Dithered greys that were not fitted."),
    ]
    result = [verdict, *map(Flag, warnings(profile)), PageTable(["Quantity", "Value"], facts)]
    colour = "The primaries one by one against the grey, and their chromaticities beside sRGB's (dashed)."
    columns = ["", "Patch", "Output value", "cd/m²", "x", "y", "Note"]
    sections = [
        Section("Passed" if found.passed else "Failed", result),
        Section(
            "Curve", [Chart(_curves(profile, readings), "Lines are the profile; dots are readings, crosses outliers.")]
        ),
        Section("Error", error),
        Section("Additivity and primaries", [Chart(_colours(profile, found), colour)]),
        Section("Readings", [PageTable(columns, [_row(*row) for row in enumerate(readings, start=1)])], folded=True),
    ]
    subtitle = f"Measured {profile.measured.astimezone():%Y-%m-%d %H:%M}; {profile.mode}"
    marks = [mark for mark, holds in {"failed": not found.passed, "simulated": profile.simulated}.items() if holds]
    write_page(path, f"{rig_name}: calibration of the display", sections, subtitle=subtitle, marks=marks)


def _readings(profile: DisplayProfile) -> list[Reading]:
    return [Reading.model_validate(reading) for reading in profile.readings]


def _row(number: int, reading: Reading) -> list[object]:
    luminance = "" if reading.luminance_cd_m2 is None else f"{reading.luminance_cd_m2:.3f}"
    note = "outlier" if reading.outlier else "" if luminance else "out of range"
    xy = [f"{value:.4f}" for value in reading.xy] if reading.xy else ["", ""]
    return [number, reading.colour, reading.value, luminance, *xy, note]


def _tables_cd_m2(profile: DisplayProfile) -> dict[str, np.ndarray]:
    tables = np.array(profile.channels_cd_m2)
    return dict(zip(("grey", *PRIMARIES), profile.black_cd_m2 + np.vstack([tables.sum(0), tables]), strict=True))


def _expected_cd_m2(profile: DisplayProfile, reading: Reading) -> float:
    pairs = zip(reading.values, profile.channels_cd_m2, strict=True)
    return profile.black_cd_m2 + sum(float(np.interp(value, range(len(table)), table)) for value, table in pairs)


@styled
def _curves(profile: DisplayProfile, readings: list[Reading]) -> Figure:
    figure = new_figure()
    linear, logarithmic = figure.subplots(1, 2)
    for axes in (linear, logarithmic):
        for colour, table in _tables_cd_m2(profile).items():
            axes.plot(table, color=INKS[colour], label=colour, linewidth=1)
            for outlier, marker in ((False, "."), (True, "x")):
                dots = [(r.value, r.scaled_cd_m2) for r in readings if (r.colour, r.outlier) == (colour, outlier)]
                axes.plot(*np.reshape(dots, (-1, 2)).T, marker, color=INKS[colour])
        axes.set(xlabel="Output value")
    linear.set(ylabel="Luminance (cd/m²)")
    linear.legend()
    logarithmic.set(yscale="log", ylim=(max(profile.black_cd_m2 / 2, 0.01), 1.5 * profile.white_cd_m2))
    return figure


@styled
def _errors(profile: DisplayProfile, found: Verification, readings: list[Reading]) -> Figure:
    figure = new_figure()
    by_light, by_time = figure.subplots(1, 2, sharey=True)
    fitted = [
        (number, light, 100 * (r.scaled_cd_m2 / light - 1))
        for number, r in enumerate(readings, start=1)
        if r.colour == "grey" and not r.outlier and (light := _expected_cd_m2(profile, r)) > 0.03 * profile.white_cd_m2
    ]
    numbers, lights, errors = zip(*fitted, strict=True)
    by_light.plot(lights, errors, ".", color=GREY, label="fitted")
    requested = [level.requested_cd_m2 for level in found.levels]
    by_light.plot(requested, [100 * level.error for level in found.levels], "o", color=BLUE, label="verified")
    by_light.set(xlabel="Luminance (cd/m²)", ylabel="Reading less the profile (%)")
    by_time.plot(numbers, errors, ".", color=GREY)
    by_time.plot([1, len(readings)], [-100 * found.drift, 0], color=RED, label="drift")
    by_time.set(xlabel="Reading")
    for axes in (by_light, by_time):
        axes.axhspan(-100 * found.tolerance, 100 * found.tolerance, color=FAINT, zorder=0)
    figure.legend(loc="outside upper center", ncols=3)
    return figure


@styled
def _colours(profile: DisplayProfile, found: Verification) -> Figure:
    figure = new_figure()
    sums, gamut = figure.subplots(1, 2)
    excess = [100 * value for value in found.additivity.values()]
    sums.bar(list(map(str, found.additivity)), excess, color=BLUE, width=0.5)
    sums.axhline(0, color=GREY, linewidth=0.8)
    limit = 1.2 * max([100 * NOTABLE_NON_ADDITIVITY, *map(abs, excess)])
    sums.set(xlabel="Output value", ylabel="Red + green + blue less the grey (%)", ylim=(-limit, limit))
    gamut.fill(*zip(*SRGB_XY, strict=True), fill=False, color=GREY, linestyle="--")
    for name, xy in profile.chromaticities_xy.items():
        gamut.plot(*xy, "o", color=INKS[name])
        offset_pt = {"blue": (6, -7), "red": (4, 5), "green": (4, 5)}.get(name, (-16, 6))  # clear of the triangle
        gamut.annotate(f"{xy[0]:.3f}, {xy[1]:.3f}", xy, offset_pt, textcoords="offset points", fontsize=8)
    gamut.set(xlabel="CIE x", ylabel="CIE y", xlim=(0, 0.9), ylim=(0, 0.85), aspect="equal")
    gamut.set_title("" if profile.chromaticities_xy else "The meter gave no colour")
    return figure
