"""Sounds: the study's `[sound]` table, and one sound as a driver gets it."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from .errors import UserError
from .files import suggestion
from .functions import Function, Parameters
from .levels import SPL, Level, LevelEar, Metering, Weighting
from .model import Model
from .recipes import (
    ALTERNATIVES,
    GAINS,
    LEVELS,
    MASKER,
    MAX_RAMP_S,
    Generator,
    MixRecipe,
    Recipe,
    WholeRecipe,
    of_masker,
    recipe_of,
    validated,
)
from .tables import number

# Of every format that libsndfile reads: the usual suffixes, and soundfile's names for them.
SOUND_SUFFIXES = (
    *(".wav", ".wave", ".bwf", ".wavex", ".rf64", ".w64", ".amb", ".flac", ".aif", ".aiff", ".aifc", ".caf"),
    *(".mp3", ".mp2", ".mp1", ".mpa", ".ogg", ".oga", ".opus", ".au", ".snd", ".sph", ".nist", ".sf", ".ircam"),
    *(".avr", ".htk", ".iff", ".svx", ".8svx", ".mat", ".mat4", ".mat5", ".mpc", ".mpc2k", ".paf", ".pvf", ".sd2"),
    *(".sds", ".voc", ".wve", ".xi"),
)
EXCERPT_COLUMNS = frozenset({"start_s", "duration_s", "end_s", "ramp_s"})
STUDY_WIDE_KEYS = frozenset({"gap_s", "level_ear", "match_delay", "match_loudness", "weighting"})
MIN_LOOP_S = 0.5  # as in ITU-R BS.1534-3
MIN_ANCHOR_HZ = 100.0
HALF_FRAME_S = 0.5 / 8000

Gain = Annotated[float, Field(ge=-1000, le=1000)]
GainDb = Annotated[float, Field(ge=-200, le=200)]
Mode = dict[str, dict[str, Gain]]  # speaker: the gain of each source channel in it
Row = tuple[str, dict[str, str]]  # where the user wrote it, and its cells


class SoundSettings(Model):
    channels: list[str] = Field(default_factory=list)
    """The speaker for each channel of the files, or with a mode its name. `"L+R"` feeds two, and `"-"` leaves one
    out. Default: from each file."""
    # It only lifts a refusal, so it is no part of what sessions must share.
    ignore_mask: bool = Field(default=False, exclude=True)
    """Let `channels` contradict what a file says of its channels."""
    gain_db: GainDb = 0.0
    """Added to every sound. It cannot be combined with a level."""
    gap_s: float = Field(default=0.5, ge=0, le=60)
    """The silence between the sounds of a question."""
    ramp_s: float = Field(default=0.0, ge=0, le=MAX_RAMP_S)
    """A raised-cosine ramp at both ends of each sound."""
    modes: dict[str, Mode] = Field(default_factory=dict)
    """Reproduction modes of your own: for each speaker, the gain of each channel."""
    match_delay: bool = False
    """Align each version with its reference, and give it that length."""
    match_loudness: bool = False
    """Make the sounds of each block equally loud at the listener."""
    level_db_spl: float | None = Field(default=None, ge=-20, le=140)
    """The equivalent level at the listener. It needs a calibrated rig."""
    level_db_hl: float | None = Field(default=None, ge=-20, le=140)
    """The level above the thresholds in `hl_table`."""
    level_db_sl: float | None = Field(default=None, ge=-20, le=140)
    """The level above the thresholds in `sl_table`."""
    hl_table: str = ""
    """The file with the levels that are 0 dB HL."""
    sl_table: str = ""
    """The file with the levels that are 0 dB SL."""
    level_ear: LevelEar = "louder"
    """On headphones, whether the louder ear or each ear has the level."""
    weighting: Weighting = "A"
    """The frequency weighting of the level. Default: `"A"` for files, `"Z"` for generated sounds."""

    @field_validator("weighting", mode="before")
    @classmethod
    def _any_case(cls, weighting: object) -> object:
        return weighting.upper() if isinstance(weighting, str) else weighting

    @model_validator(mode="after")
    def _has_one_level(self) -> Self:
        if self.level and self.level.key != SPL and self.match_loudness:
            raise ValueError(f"{self.level.key} sets each sound by its own threshold, so remove match_loudness")
        return self

    @property
    def level(self) -> Level | None:
        return Level.among(self)


class SoundPart(Model):
    """The signal or the masker of a generated sound."""

    generator: Generator
    file: str = ""
    sha256: str = ""
    routing: dict[str, list[Gain]]  # speaker: its gain for each channel
    takes_present: bool = False  # a function that leaves out its target by itself


class Sound(Model):
    """A plain file, or a generated sound. That has a `signal`, and one channel for each speaker of its routing."""

    medium: ClassVar = "sound"
    kind: Literal["sound"] = "sound"
    file: str = ""  # relative to the study's folder
    sha256: str = ""
    start_s: float = Field(default=0.0, ge=0)  # in the file
    duration_s: float
    routing: dict[str, list[Gain]]  # speaker: its gain for each channel of the file
    silent_channels: list[int] = Field(default_factory=list)  # for the record: those of the file that hold only zeros
    gain_db: float = Field(default=0.0, ge=-700, le=700)
    headroom_db: float = 0.0  # for the record: what `gain_db` was lowered by, in all sounds alike, so that none clips
    ramp_s: float = Field(default=0.0, ge=0, le=MAX_RAMP_S)
    # If the gain was chosen for a level in dB SPL, the sensitivity that it assumed. The driver corrects for its own.
    reference_db_spl: float | None = Field(default=None, ge=-200, le=400)
    level_db_spl: float | None = None  # for the record: as predicted at the listener, or at the louder ear
    ear_gains_db: dict[str, GainDb] = Field(default_factory=dict)  # on headphones, for a level: added at each ear
    matched: Literal["measured", "estimate"] | None = None  # for the record: what loudness matching went by
    anchor_hz: float | None = Field(default=None, ge=MIN_ANCHOR_HZ)  # the file is low-passed here
    delay_s: float | None = Field(default=None, ge=-60, le=60)  # against its reference; it is taken out
    signal: SoundPart | None = None
    masker: SoundPart | None = None
    parameters: Parameters = Field(default_factory=dict)
    metering: Metering = Field(default_factory=Metering)  # how its levels are meant

    @property
    def label(self) -> str:
        """Return its file or its generator, for messages."""
        return self.signal.file or str(self.signal.generator) if self.signal else self.file

    @property
    def parts(self) -> list[SoundPart]:
        return [part for part in (self.signal, self.masker) if part]

    @property
    def recipes(self) -> list[Recipe]:
        """Return the parameters of each part. Unless it says otherwise, a masker is as long as its signal."""
        recipes = [validated(recipe_of(self.signal.generator), self.parameters)] if self.signal else []
        if self.masker:
            parameters = {"duration_s": recipes[0].duration_s, **of_masker(self.parameters)}
            recipes.append(validated(recipe_of(self.masker.generator), parameters, MASKER))
        return recipes

    @property
    def mix(self) -> MixRecipe:
        return validated(MixRecipe, self.parameters)

    @property
    def onsets_s(self) -> list[float]:
        """Return when each part begins."""
        if not self.masker:
            return [0.0]
        (signal, masker), onset_s = self.recipes, self.mix.signal_onset_s
        if onset_s is None:
            onset_s = (masker.duration_s - signal.duration_s) / 2
        return [max(onset_s, 0), max(-onset_s, 0)]

    @property
    def parameter_names(self) -> set[str]:
        names = set((MixRecipe if self.masker else WholeRecipe).model_fields)
        for part, prefix in zip(self.parts, ("", MASKER), strict=False):
            names.update(prefix + name for name in recipe_of(part.generator).model_fields)
        return names

    @property
    def takes_any_parameter(self) -> bool:
        return any(isinstance(part.generator, Function) for part in self.parts)

    def numbers(self) -> dict[str, float | None]:
        """Return each numeric parameter that it takes, with its value or its default."""
        values = self.parameters | self.mix.model_dump(include=self.parameter_names)
        for recipe, prefix in zip(self.recipes, ("", MASKER), strict=False):
            values |= {prefix + name: value for name, value in recipe}
        return {name: value for name, value in values.items() if not isinstance(value, str)}

    def varied(self, parameters: Parameters) -> "Sound":
        """Return the sound with these parameters in place of its own, and with the duration that they give it."""
        if not (parameters or self.signal):
            return self
        if not self.takes_any_parameter and (unknown := sorted(parameters.keys() - self.parameter_names)):
            raise UserError(
                f"it has no parameter '{unknown[0]}'.{suggestion(unknown[0], sorted(self.parameter_names))}"
            )
        replaced = {name for names in ALTERNATIVES if parameters.keys() & names for name in names}
        if self.masker and parameters.keys() & LEVELS and self.parameters.keys() & {MASKER + name for name in LEVELS}:
            replaced.add("snr_db")
        kept = {name: value for name, value in self.parameters.items() if name not in replaced}
        sound = self.model_copy(update={"parameters": kept | parameters})
        raised_db = sum(getattr(sound.mix, name) - getattr(self.mix, name) for name in GAINS)
        changes: dict[str, object] = {"gain_db": self.gain_db + raised_db}
        if parameters:
            changes["level_db_spl"] = None
        if self.signal:
            ends_s = zip(sound.onsets_s, sound.recipes, strict=True)
            changes["duration_s"] = max(onset_s + recipe.duration_s for onset_s, recipe in ends_s)
        return sound.model_copy(update=changes)


@dataclass(frozen=True)
class Excerpt:
    """The part of a file that a row asks for, and its ramp."""

    start_s: float = 0.0
    duration_s: float | None = None  # None: to the end of the file
    ramp_s: float | None = None  # None: the study's

    @classmethod
    def read(cls, columns: dict[str, str]) -> Self:
        """Read a row's `start_s`, `duration_s` or `end_s`, and `ramp_s`."""
        given = {key: _seconds(key, columns[key]) for key in sorted(EXCERPT_COLUMNS) if key in columns}
        start_s, duration_s = given.get("start_s", 0.0), given.get("duration_s")
        if "end_s" in given:
            if duration_s is not None and abs(start_s + duration_s - given["end_s"]) > HALF_FRAME_S:
                raise UserError("start_s and duration_s do not add up to end_s. Keep one of duration_s and end_s.")
            duration_s = given["end_s"] - start_s
        if duration_s is not None and duration_s <= 0:
            raise UserError(f"it would last {duration_s:g} s. Mend this row's duration_s or end_s, or empty the cell.")
        if given.get("ramp_s", 0) > MAX_RAMP_S:
            raise UserError(f"ramp_s is {given['ramp_s']:g}. Give it in seconds, up to {MAX_RAMP_S:g}.")
        return cls(start_s, duration_s, given.get("ramp_s"))

    def is_met_by(self, duration_s: float) -> bool:
        """A table often states a file's length rounded up, so a sound may fall short by 1%, and at most 5 ms."""
        if self.duration_s is None:
            return True
        return -HALF_FRAME_S <= self.duration_s - duration_s <= max(min(0.01 * duration_s, 0.005), HALF_FRAME_S)

    def refuse_unmet(self, duration_s: float) -> None:
        if not self.is_met_by(duration_s):
            raise UserError(
                f"the file ends at {self.start_s + duration_s:g} s, and this row asks for "
                f"{self.duration_s:g} s from {self.start_s:g} s on. Shorten the excerpt."
            )

    def gave(self, sound: Sound) -> bool:
        """Whether this sound is the excerpt."""
        same_ramp = self.ramp_s in (None, sound.ramp_s)
        return same_ramp and self.start_s == sound.start_s and self.is_met_by(sound.duration_s)


def _seconds(key: str, cell: str) -> float:
    try:
        seconds = number(cell)
    except UserError as error:
        raise UserError(f"{key}: {error}") from error
    if not 0 <= seconds < 1e6:
        raise UserError(f"{key} is {seconds:g}. Give it in seconds, from 0.")
    return seconds


def anchor_hz(columns: dict[str, str]) -> float | None:
    """Return where a row's file is to be low-passed."""
    if "anchor_hz" not in columns:
        return None
    if (cutoff_hz := number(columns["anchor_hz"])) < MIN_ANCHOR_HZ:
        raise UserError(f"anchor_hz is {cutoff_hz:g}. Give it in Hz, such as 3500 or 7000, or empty the cell.")
    return cutoff_hz


def expand(rows: list[Row]) -> list[Row]:
    """Make a row for each mode that a `mode` cell lists with `|`. Where a file has several, the mode names it."""
    uses = Counter(cells.get("file") for _, cells in rows)
    expanded = []
    for place, cells in rows:
        modes = [mode for part in cells.get("mode", "").split("|") if (mode := part.strip())]
        name, file = cells.get("name", ""), cells.get("file", "")
        if modes and file.lower().endswith(SOUND_SUFFIXES) and (len(modes) > 1 or (uses[file] > 1 and not name)):
            expanded += [(place, cells | {"mode": mode, "name": f"{name} {mode}".strip()}) for mode in modes]
        else:
            expanded.append((place, cells))
    return expanded
