"""Which speaker each channel of a file is for: as the study states, or else as the file says."""

import re

from ...study.errors import Findings, UserError
from ...study.modes import LEFT_OUT, split
from ...study.sound import SoundSettings
from .files import Recording
from .headers import MASK_BITS, PLAIN_ORDERS, with_surrounds

CENTRE, PAIR = ["C"], ["L", "R"]


def channels_of(
    columns: dict[str, str], settings: SoundSettings, recording: Recording, speakers: list[str], findings: Findings
) -> list[str]:
    """Name each channel, for `route`. `columns` are the row's, and mono may use `speakers`, if they are known."""
    cell = re.sub(r"\s*\+\s*", "+", columns.get("channels", ""))
    own = re.findall(r"[^\s,;|]+", cell)
    if not (stated := own or settings.channels):
        return _unstated(recording, speakers, "mode" in columns, findings)
    stated = _fitted(stated, recording.samples.shape[1], bool(own), findings)
    names = [name.upper() for name in stated if name != LEFT_OUT]
    if twice := [name for name in names if names.count(name) > 1]:
        findings.note(f"The stated channels ({' '.join(stated)}) name {twice[0]} more than once, so those are summed.")
    if recording.channels not in ([], CENTRE, [name.upper() for name in stated]):
        findings.note(
            f"The stated channels ({' '.join(stated)}) replace a file's own ({' '.join(recording.channels)})."
        )
    return stated


def refuse_contradiction(channels: list[str], recording: Recording, in_row: bool) -> None:
    """Refuse to call a channel C that the file calls R.

    To leave one out, add it to another or send it to a speaker that no file could name contradicts nothing. Nor does
    any use of plain mono or stereo, since most programs write those masks whatever the channels hold.
    """
    own = recording.channels
    if not recording.declared or len(own) < 2 or " ".join(own) in PLAIN_ORDERS.values():
        return
    names = [name.upper() for name in channels]
    if "LB" not in own:
        names = with_surrounds(names)
    in_place = {channel for channel, name in zip(own, names, strict=True) if channel in split(name)}
    for number, (channel, name) in enumerate(zip(own, names, strict=True), start=1):
        if name in MASK_BITS and name not in in_place:
            raise UserError(
                f"{_source(in_row)} calls channel {number} {name}, but the file says that it is {channel} "
                f"({' '.join(own)}). Mend or remove 'channels'. If the file is wrong, add ignore_mask = true "
                "under [sound]."
            )


def _unstated(recording: Recording, speakers: list[str], has_mode: bool, findings: Findings) -> list[str]:
    count = recording.samples.shape[1]
    if not recording.channels:
        raise UserError(
            f"the file does not say which of its {count} channels is which. State their order under [sound], "
            'like channels = ["L", "R", "C", "LS", "RS"].'
        )
    if count > 1 or has_mode:
        return recording.channels
    if recording.channels != CENTRE:
        findings.note(f"Mono files whose mask says {recording.channels[0]} play on that speaker alone.")
        return recording.channels
    if not speakers:
        findings.note("Mono sounds play on speaker C, or on both L and R where the rig has no C.")
        return CENTRE
    names = [name.upper() for name in speakers]
    front = next((front for front in (CENTRE, PAIR) if set(front) <= set(names)), names if len(names) <= 2 else CENTRE)
    return _mono_on(front, findings)


def _fitted(stated: list[str], count: int, in_row: bool, findings: Findings) -> list[str]:
    """Fit two stated speakers, whether written "L", "R" or "L+R", to a mono or a stereo file."""
    if len(stated) == count:
        return stated
    if count == 1 and len(stated) == 2:
        return _mono_on([name for name in stated if name != LEFT_OUT], findings)
    if count == 2 and len(stated) == 1 and len(pair := split(stated[0])) == 2:
        findings.note(f"Stereo files play with their first channel on {pair[0]} and their second on {pair[1]}.")
        return pair
    remedy = "" if in_row else ", or give this file its own in a column 'channels' of the stimulus table"
    raise UserError(
        f"the file has {count} channel{'s' if count > 1 else ''}, but {_source(in_row)} names {len(stated)}. "
        f"Mend the list{remedy}."
    )


def _mono_on(speakers: list[str], findings: Findings) -> list[str]:
    if len(speakers) > 1:
        findings.note(f"Mono sounds play on both {' and '.join(speakers)}, with the same samples on each.")
    elif speakers:
        findings.note(f"Mono sounds play on speaker {speakers[0]}.")
    return ["+".join(speakers)]


def _source(in_row: bool) -> str:
    return "this row's 'channels'" if in_row else "'channels' under [sound]"
