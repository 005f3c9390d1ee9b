"""The gain of each sound in a block: matched in loudness, set to a stated level, or as the user gives it."""

import math
import statistics
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...calibration.audio.acoustics import loudness_lufs
from ...calibration.audio.listener import SILENCE, Exposure
from ...study.errors import UserError
from ...study.levels import LEVEL_KEYS, SPL, Level
from ...study.sound import Sound, SoundSettings
from ...study.tables import number
from .chain import Chain, Peak
from .files import Recording
from .meter import level_gains_db

MAX_GAIN_DB = 120
NEGLIGIBLE_DB = 0.5


class Gain(NamedTuple):
    db: float
    by_level: bool = False  # it gives a stated level
    matched: bool = False


@dataclass(frozen=True)
class RowLevel:
    """What a row asks of its own level, in the columns of these names."""

    gain_db: float | None  # in place of the gain that matching or a level would give
    offset_db: float | None  # on top of it
    level: Level | None

    @classmethod
    def read(cls, columns: dict[str, str]) -> "RowLevel":
        values = {key: number(columns[key]) for key in ("gain_db", "offset_db", *LEVEL_KEYS) if key in columns}
        for key, value in values.items():
            if abs(value) > 200:
                raise UserError(f"{key} is {value:g}. Give a value between -200 and 200.")
        if len(rivals := [key for key in values if key != "offset_db"]) > 1:
            raise UserError(f"both {rivals[0]} and {rivals[1]} are given. Keep one; offset_db adds to either.")
        return cls(values.get("gain_db"), values.get("offset_db"), Level.among(values.items()))

    def asked(self, settings: SoundSettings) -> Level | None:
        """Return the level that holds for this row."""
        return self.level or settings.level if self.gain_db is None else None

    def key(self, settings: SoundSettings, any_level: bool) -> str:
        """Name the setting that decides this row's level. `any_level` says that some sound has a stated one."""
        if self.level:
            return f"this row's {self.level.key}"
        if own := [key for key in ("gain_db", "offset_db") if getattr(self, key) is not None]:
            return f"this row's {own[0]}"
        if settings.level:
            return f"{settings.level.key} under [sound]"
        return "this row's gain_db" if any_level else "gain_db under [sound]"


@dataclass(frozen=True)
class Measures:
    """A sound's levels at a gain of 0 dB. A gain adds to each of them, so the sound is rendered only once."""

    peak: Peak
    written_dbfs: float  # the peak of the file's own samples on the speakers
    loudness_lufs: float  # minus infinity if it is silent, or if nothing is matched
    exposure: Exposure = SILENCE
    level_db_spl: float | None = None
    level_db: float | None = None  # in the unit of the level that is asked for
    ear_gains_db: dict[str, float] = field(default_factory=dict)  # the other measures include them

    @classmethod
    def take(
        cls, chain: Chain, sound: Sound, recording: Recording, asked: Level | None, matching: bool, ramp_key: str
    ) -> "Measures":
        routed, gains_db, ear_gains_db = chain.route(sound, recording, ramp_key), {}, {}
        if (peak := chain.peak(routed)).dbfs > 120:  # no gain mends this, and its squares would overflow
            chain.refuse_peak(peak)
        if asked and chain.reference_db_spl is not None and (chain.ears or asked.key != SPL):
            gains_db = level_gains_db(chain, routed, asked.key, sound.metering, sound.duration_s)
        louder_db = next(iter(gains_db.values()), None)
        if chain.ears and louder_db is not None:
            ear_gains_db = {ear: gain_db - louder_db for ear, gain_db in gains_db.items()}
            routed *= chain.ear_factors(ear_gains_db)
        feed = chain.correct(routed)
        peak = chain.peak(feed)
        written_dbfs = peak.dbfs if chain.only_routes(sound, recording) else chain.written_dbfs(sound, recording)
        heard, loudness = chain.listener.hears(feed) if chain.listener else None, -math.inf
        if matching:
            loudness = heard.loudness_lufs() if heard else _ideal_loudness_lufs(chain, feed)
        if heard is None or chain.reference_db_spl is None:
            return cls(peak, written_dbfs, loudness)
        level_db_spl = heard.level_db(sound.metering.weighting, sound.duration_s)
        level_db = level_db_spl if louder_db is None else -louder_db
        return cls(peak, written_dbfs, loudness, heard.exposure, level_db_spl, level_db, ear_gains_db)


def _ideal_loudness_lufs(chain: Chain, feed: np.ndarray) -> float:
    if chain.audio.headphones:
        return loudness_lufs(feed, chain.rate_hz)
    summed_lufs = loudness_lufs(feed.sum(axis=1), chain.rate_hz)
    if summed_lufs == -math.inf and not chain.audio.device and feed.shape[1] == 2:
        return loudness_lufs(feed, chain.rate_hz)  # with no rig to go by, what cancels may be meant for headphones
    return summed_lufs


def headroom_db(sounds: list[tuple[Measures, float]], cap_dbfs: float, earlier_db: float | None) -> float:
    """Say how far to turn all these sounds down, each given with its gain, so that psyrig's processing clips none.

    A file that is normalised to full scale passes it once it is decoded, resampled or equalised. A sound that is too
    high as written does not count, and is refused. `earlier_db` is the headroom of the study's earlier sessions, which
    holds for later ones, but for what a new calibration may add.
    """
    excesses_db = [
        measures.peak.dbfs + gain_db - cap_dbfs
        for measures, gain_db in sounds
        if measures.written_dbfs + gain_db <= cap_dbfs < measures.peak.dbfs + gain_db
    ]
    needed_db = math.ceil(10 * max(excesses_db) + 0.01) / 10 if excesses_db else 0.0
    if earlier_db is None or earlier_db <= needed_db <= earlier_db + NEGLIGIBLE_DB:
        return needed_db
    return earlier_db


class LevelGroup:
    """Sounds that are compared with each other. A row's own level does not move the others."""

    def __init__(self, members: list[Measures], settings: SoundSettings) -> None:
        self.settings = settings
        audible = [member for member in members if math.isfinite(member.loudness_lufs)]
        self.loudness_lufs = min((member.loudness_lufs for member in audible), default=0.0)  # so none is raised
        levels_db = [m.level_db_spl - m.loudness_lufs for m in audible if m.level_db_spl is not None]
        if levels_db and settings.level_db_spl is not None:
            self.loudness_lufs = settings.level_db_spl - statistics.fmean(levels_db)

    def gain(self, measures: Measures, row_level: RowLevel) -> Gain:
        settings, added_db = self.settings, self.settings.gain_db + (row_level.offset_db or 0)
        if row_level.gain_db is not None:
            return Gain(added_db + row_level.gain_db)
        asked = row_level.asked(settings)
        rise_db = None if asked is None or measures.level_db is None else asked.db - measures.level_db
        matched = settings.match_loudness and (row_level.level is None or rise_db is None)
        gain_db = self.loudness_lufs - measures.loudness_lufs if matched else rise_db or 0.0
        if gain_db > MAX_GAIN_DB:
            raise UserError(
                "it is silent at the listening position, or its channels cancel there, so no gain can be worked "
                "out. Give it one in a column gain_db."
            )
        return Gain(added_db + gain_db, rise_db is not None, matched)
