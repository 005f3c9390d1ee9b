"""The parameters of generated sounds, with their defaults and limits."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated, Literal, Self, TypeVar

from pydantic import ConfigDict, Field, ValidationError, model_validator

from .errors import UserError
from .functions import Function, Parameters
from .levels import LEVEL_KEYS, Level
from .model import Model

MASKER = "masker_"  # before the name of each of a masker's parameters
DBFS = "level_dbfs"
LEVELS = (*LEVEL_KEYS, DBFS)
GAINS = ("gain_db", "offset_db")
INTERAURAL = ("itd_us", "ild_db", "ipd_deg")
MAX_SOUND_S = 600.0
MAX_RAMP_S = 5.0

Hertz = Annotated[float, Field(gt=0, le=200_000)]
Decibels = Annotated[float, Field(ge=-200, le=200)]
Slope = Annotated[float, Field(ge=-24, le=24)]
Generator = Literal["tone", "harmonics", "noise", "file"] | Function
R = TypeVar("R", bound=Model)


class Recipe(Model):
    """What psyrig does to any signal or masker, even to one from a study's own function."""

    model_config = ConfigDict(extra="ignore")

    duration_s: float = Field(default=0.5, gt=0, le=MAX_SOUND_S)
    """The duration, with the ramps. Default: 0.5, or a file's own."""
    ramp_s: float = Field(default=0.0, ge=0, le=MAX_RAMP_S)
    """Raised-cosine ramps. Default: that of `[sound]`, else 0.01; none for a file or a function."""
    level_db_spl: float | None = Field(default=None, ge=-60, le=140)
    """The level at the listener. Default: that of `[sound]`."""
    level_db_hl: float | None = Field(default=None, ge=-60, le=140)
    """The level above the thresholds in `hl_table`."""
    level_db_sl: float | None = Field(default=None, ge=-60, le=140)
    """The level above the thresholds in `sl_table`."""
    level_dbfs: float | None = Field(default=None, ge=-200, le=0)
    """The strongest channel's level, before the rig's alignment. A full-scale sine has −3. Default: −30, or a file's
    or function's own."""
    seed: int | None = Field(default=None, ge=0)
    """Freezes the noise, which is otherwise fresh in each interval."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        Level.among(self, LEVELS)
        if 2 * self.ramp_s > self.duration_s:
            raise ValueError(f"{self.duration_s:g} s are too short for two ramps of {self.ramp_s:g} s. Lower ramp_s")
        return self

    @property
    def level(self) -> Level | None:
        return Level.among(self, LEVELS)


class BuiltInRecipe(Recipe):
    am_hz: Hertz | None = None
    """The rate of sinusoidal amplitude modulation, which leaves the level as it is."""
    am_depth: float | None = Field(default=None, ge=0, le=1)
    """The modulation depth m. Default: 1."""
    am_depth_db: float | None = Field(default=None, ge=-200, le=0)
    """The same as 20 log m."""
    am_phase_deg: float = 0.0
    """The modulator's phase, of a sine at the onset."""
    itd_us: float = Field(default=0.0, ge=-20_000, le=20_000)
    """The right ear leads by this much, also by part of a sample. The ramps are the same in both ears."""
    ild_db: Decibels = 0.0
    """The right ear is this much louder. Half goes to each ear."""
    ipd_deg: float = 0.0
    """The right ear leads by this phase at all frequencies."""

    @model_validator(mode="after")
    def _has_one_depth(self) -> Self:
        if self.am_depth is not None and self.am_depth_db is not None:
            raise ValueError("both am_depth and am_depth_db are given. Keep one")
        if self.am_hz is None and (self.am_depth or self.am_depth_db is not None):
            raise ValueError("a depth of modulation needs its rate. Add am_hz")
        return self

    @property
    def depth(self) -> float:
        if self.am_depth_db is not None:
            return 10 ** (self.am_depth_db / 20)
        return 1.0 if self.am_depth is None else self.am_depth


class FileRecipe(BuiltInRecipe):
    start_s: float | None = Field(default=None, ge=0)
    """Where in the file the sound begins. Default: 0; for a masker, drawn for each interval."""


class ToneRecipe(BuiltInRecipe):
    frequency_hz: Hertz = 1000.0
    """The tone's frequency."""
    phase_deg: float = 0.0
    """The phase of a sine at the onset."""


class HarmonicsRecipe(BuiltInRecipe):
    frequency_hz: Hertz = 200.0
    """The fundamental."""
    lowest_harmonic: int = Field(default=1, ge=1, le=1000)
    """The number of the lowest component."""
    highest_harmonic: int = Field(default=10, ge=1, le=1000)
    """The number of the highest component."""
    slope_db_per_octave: Slope = 0.0
    """The spectral slope."""
    phases: Literal["sine", "cosine", "random"] = "sine"
    """The components' starting phases."""

    @model_validator(mode="after")
    def _has_harmonics(self) -> Self:
        if self.lowest_harmonic > self.highest_harmonic:
            raise ValueError(f"lowest_harmonic is above highest_harmonic, which is {self.highest_harmonic}. Mend one")
        return self


class NoiseRecipe(BuiltInRecipe):
    low_hz: float = Field(default=20.0, ge=0)
    """The lower edge of the Gaussian noise's band."""
    high_hz: Hertz = 20_000.0
    """The upper edge."""
    frequency_hz: Hertz | None = None
    """The band's centre, in place of its edges."""
    bandwidth_hz: Hertz | None = None
    """The band's width, with `frequency_hz`."""
    slope_db_per_octave: Slope = 0.0
    """The spectral slope; −3 gives pink noise."""

    @model_validator(mode="after")
    def _has_band(self) -> Self:
        centred = {"frequency_hz", "bandwidth_hz"}
        if (given := self.model_fields_set & {*centred, "low_hz", "high_hz"}) & centred and given != centred:
            raise ValueError("give a band either by low_hz and high_hz, or by frequency_hz and bandwidth_hz")
        if not 0 <= self.band_hz[0] < self.band_hz[1]:
            raise ValueError("there is no band from {:g} to {:g} Hz. Mend its edges".format(*self.band_hz))
        return self

    @property
    def band_hz(self) -> tuple[float, float]:
        if self.frequency_hz and self.bandwidth_hz:
            return self.frequency_hz - self.bandwidth_hz / 2, self.frequency_hz + self.bandwidth_hz / 2
        return self.low_hz, self.high_hz


class WholeRecipe(Model):
    """What any sound may vary, even a plain file."""

    model_config = ConfigDict(extra="ignore")

    gain_db: Decibels = 0.0
    """Moves the whole sound, with its masker."""
    offset_db: Decibels = 0.0
    """The same, on top of any other gain."""
    present: Annotated[int, Field(ge=0, le=1)] = 1
    """0 leaves the signal out, and keeps the length and the masker."""


class MixRecipe(WholeRecipe):
    snr_db: Decibels | None = None
    """The signal's level less the masker's. It sets the signal, unless only the signal has a level."""
    signal_onset_s: float | None = Field(default=None, ge=-60, le=MAX_SOUND_S)
    """The signal's onset after the masker's. It may lie outside the masker. Default: centred."""


BUILT_IN = {"tone": ToneRecipe, "harmonics": HarmonicsRecipe, "noise": NoiseRecipe, "file": FileRecipe}
NAMES = frozenset(
    {prefix + key for recipe in BUILT_IN.values() for key in recipe.model_fields for prefix in ("", MASKER)}
    | MixRecipe.model_fields.keys()
)
# In each group, one stands in for the others.
ALTERNATIVES = [
    [prefix + name for name in names] for names in (LEVELS, ("am_depth", "am_depth_db")) for prefix in ("", MASKER)
]


def recipe_of(generator: Generator) -> type[Recipe]:
    return Recipe if isinstance(generator, Function) else BUILT_IN[generator]


def of_masker(parameters: Parameters) -> Parameters:
    return {name.removeprefix(MASKER): value for name, value in parameters.items() if name.startswith(MASKER)}


def validated(recipe: type[R], parameters: Parameters, prefix: str = "") -> R:
    """Read the parameters that the recipe knows. `prefix` is what the user wrote before their names."""
    try:
        return recipe.model_validate(parameters)
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"]:
            raise UserError(f"{prefix}{first['loc'][0]} is {first['input']!r}. {first['msg']}.") from error
        raise UserError(f"{'in its masker, ' if prefix else ''}{first['msg'].partition(', ')[2]}.") from error


def like_name(column: str, names: Iterable[str]) -> str | None:
    """Return the parameter that a column such as `freq` or `duration_ms` was meant to be."""
    names, start = sorted(names), column.rpartition("_")[0] or column
    begun = [name for name in names if len(start) > 3 and start != MASKER[:-1] and name.startswith(start)]
    return next(iter(get_close_matches(column, names, n=1, cutoff=0.8) + begun), None)
