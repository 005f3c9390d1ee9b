"""Whether the latencies are known where a study rests on them: between sound and picture, and for triggers."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...calibration.timing.profile import AudioMode, TimingProfile
from ...stimuli.media import Medium
from ...study.rig import Rig

DEVICES = {"audio": "sound", "display": "screen"}


def remarks(rig: Rig, rig_folder: Path, media: Sequence[Medium]) -> Iterator[str]:
    """Yield a note if one was never measured. A driver on another machine has its own profiles."""
    if rig.virtual or not (rig.triggers or len(media) > 1):
        return
    modes = [profile.mode for _, profile in TimingProfile.stored(rig_folder)]
    known = {"audio" if isinstance(mode, AudioMode) else "display" for mode in modes} | set(rig.network.remote)
    if unknown := [DEVICES[medium.driver] for medium in media if medium.driver not in known]:
        what = "asynchronies" if len(media) > 1 else "triggers"
        yield (
            f"The latency of the {' and of the '.join(unknown)} was never measured, so the {what} may be off by "
            "tens of milliseconds. Run `psyrig calibrate timing`."
        )
