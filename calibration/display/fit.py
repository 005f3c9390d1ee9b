"""From readings to the tables of a display profile.

The primaries say which three output values keep a grey neutral. The greys are then read with just those values, and
they alone fix the luminances. So a grey is right even if the channels differ or do not add up, and an error in a
primary can only tint it.
"""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from scipy.interpolate import PchipInterpolator

from ...study.errors import UserError
from .curve import Curve, fit_curve
from .profile import LEVELS, Table
from .readings import PRIMARIES, TOP, Colour, Repeatability

NAMES: dict[str, Colour] = {"red": "red", "green": "green", "blue": "blue", "white": "grey"}
VALUES = np.arange(LEVELS)
CLEAR_SD = 15  # a primary this far above black is known well enough
USUAL_GAMMA = 2.2


def grey_curve(repeats: Repeatability) -> Curve:
    last = len(repeats.readings) - 1  # their order stands for time, since the wall clock may jump
    rows = [
        (r.value, r.scaled_cd_m2, repeats.sd_cd_m2(r.scaled_cd_m2), index / last, r.sitting)
        for index, r in enumerate(repeats.readings)
        if r.colour == "grey" and r.luminance_cd_m2 is not None and not r.outlier
    ]
    return fit_curve(*map(np.array, zip(*rows, strict=True)))


def neutral_values(repeats: Repeatability) -> tuple[Table, Table, Table]:
    """Return, for 256 greys, the output values at which all three channels give the same share of their light."""
    read = [_above_black_cd_m2(repeats, colour) for colour in PRIMARIES]
    relative = [{value: light / each[TOP] for value, light in each.items()} for each in read]
    green = _smooth(relative[1], USUAL_GAMMA)
    # Dim red and blue are hard to read. Their ratio to green is the surer thing to carry on downwards.
    lights = [green * _smooth({value: light / green[value] for value, light in each.items()}, 0) for each in relative]
    lights = np.maximum.accumulate(np.where(VALUES > 0, np.minimum(lights, 1), 0), axis=1)
    lights += 1e-9 * VALUES  # so that they always rise
    grey = np.average(lights, axis=0, weights=[each[TOP] for each in read])
    red, green, blue = (np.interp(grey, light, VALUES).round(3).tolist() for light in lights)
    return red, green, blue


def _above_black_cd_m2(repeats: Repeatability, colour: Colour) -> dict[int, float]:
    """Return a primary's light at each output value at which the meter saw it clearly."""
    black_cd_m2 = fmean(repeats.kept.get(("grey", 0)) or [0])
    read = {value: fmean(kept) for (its, value), kept in sorted(repeats.kept.items()) if its == colour and kept}
    least_cd_m2 = CLEAR_SD * repeats.sd_cd_m2(black_cd_m2)
    if read.get(TOP, 0) - black_cd_m2 < least_cd_m2 / 3:
        raise UserError(f"The meter saw no {colour} light. Check the screen's cable, and the meter's range.")
    return {v: light - black_cd_m2 for v, light in read.items() if v == TOP or light - black_cd_m2 > least_cd_m2}


def _smooth(known: dict[int, float], exponent: float) -> np.ndarray:
    """Interpolate to each output value. Below the known ones it is a power law, with this exponent if one is known."""
    x, y = np.log(list(known)), np.log(list(known.values()))
    slope = (y[1] - y[0]) / (x[1] - x[0]) if len(known) > 1 else exponent
    return np.exp(PchipInterpolator([0, *x], [y[0] - slope * x[0], *y])(np.log(VALUES.clip(min=1))))


def channels_cd_m2(repeats: Repeatability, curve: Curve, neutral: Sequence[Table]) -> tuple[Table, Table, Table]:
    """Return the tables by which each grey of the curve is drawn with the values that it was read with."""
    tops_cd_m2 = np.array([_above_black_cd_m2(repeats, colour)[TOP] for colour in PRIMARIES])
    above_cd_m2 = curve.luminance_cd_m2 - curve.luminance_cd_m2[0]
    tables = np.array([np.where(VALUES > 0, np.interp(VALUES, values, above_cd_m2), 0) for values in neutral])
    red, green, blue = (tables * tops_cd_m2[:, None] / tops_cd_m2.sum()).round(6).tolist()
    return red, green, blue


def additivity(repeats: Repeatability, channels: Sequence[Table]) -> dict[int, float]:
    """Return, by output value, how much more light the primaries give one by one than together."""
    red, green, blue = (_above_black_cd_m2(repeats, colour) for colour in PRIMARIES)
    together = np.sum(channels, axis=0)
    shared = [value for value in red if value in green and value in blue and together[value]]
    return {value: float((red[value] + green[value] + blue[value]) / together[value] - 1) for value in shared}


def chromaticities_xy(repeats: Repeatability) -> dict[str, tuple[float, float]]:
    found = {}
    for name, colour in NAMES.items():
        if xy := [r.xy for r in repeats.readings if r.swatch == (colour, TOP) and r.xy and not r.outlier]:
            found[name] = tuple(np.median(xy, axis=0).round(4).tolist())
    return found
