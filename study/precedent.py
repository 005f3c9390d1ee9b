"""What a study's sessions have presented. A study keeps that, even where a new study would be read otherwise."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .audio import EXCERPT_COLUMNS, STUDY_WIDE_KEYS, Excerpt, Sound
from .errors import UserError

if TYPE_CHECKING:
    from .stimuli import Source, Stimulus


@dataclass(frozen=True)
class Precedent:
    """Empty for a study without sessions."""

    files: Collection[str] = ()
    sounds: Sequence[Sound] = ()
    ignored_columns: frozenset[str] = frozenset()  # they only described its sounds
    resumed: bool = False  # it is the very session that is to go on

    @classmethod
    def of(
        cls, stimuli: "Sequence[Stimulus]", files: Collection[str], sources: "Sequence[Source]", *, resumed: bool
    ) -> "Precedent":
        """Read it from one session: `stimuli` and `files` of its `Started` event, and `sources` of its `Opened`."""
        ignored = {
            column
            for stimulus in stimuli
            for view, cells in zip(stimulus.views, stimulus.cells(), strict=True)
            if isinstance(sound := sources[view], Sound)
            for column in _ignored(cells, sound)
        }
        return cls(files, [source for source in sources if isinstance(source, Sound)], frozenset(ignored), resumed)


NO_PRECEDENT = Precedent()


def _ignored(cells: dict[str, str], sound: Sound) -> set[str]:
    """The columns that a new study would obey or refuse, and that this sound did not follow."""
    keys = {_letters(key) for key in EXCERPT_COLUMNS}
    ignored = {column for column in cells if column in STUDY_WIDE_KEYS or _letters(column) in keys}
    try:
        return ignored - EXCERPT_COLUMNS if Excerpt.read(cells).gave(sound) else ignored
    except UserError:
        return ignored


def _letters(column: str) -> str:
    return re.sub(r"[\W_]", "", column)
