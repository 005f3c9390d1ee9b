"""How a session's stimuli were presented, in sentences for the methods. They come from what the drivers were given."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from ...controller.procedures import Outline
from ...protocol.events import Started
from ...scaling.text import listed
from ...study.comparisons import ASYNCHRONY, WITH
from ...study.display import Pattern, PictureSettings, Visual
from ...study.functions import Function
from ...study.levels import HL, SL, SPL
from ...study.sound import Sound
from ...study.stimuli import Source
from ...study.tables import number
from .design_methods import installed_procedure

WEIGHTED = {"A": "A-weighted", "C": "C-weighted", "Z": "unweighted"}
GENERATED = {"tone": "tones", "harmonics": "harmonic complexes", "noise": "Gaussian noise"}
DRAWN = {"gabor": "Gabor patches", "grating": "gratings", "disc": "discs", "text": "texts"}
MEASURES = {
    "size_deg": "a size of {}°",
    "sd_deg": "a Gaussian window (SD {}°)",
    "frequency_cpd": "{} cycles per degree",
    "contrast": "a contrast of {}",
}
ENVELOPES = {
    "gaussian": "Their time course was a Gaussian with an SD of {:g} s.",
    "cosine": "They were faded in and out with raised-cosine ramps of {:g} s.",
}
REFERENCES = {
    "beside": "stood beside the pictures",
    "toggle": "took the pictures' place at the participant's press",
    "flicker": "and the pictures took turns in one place, for {:g} s each",
}


def stimulus_methods(started: Started, sources: Sequence[Source]) -> Iterator[str]:
    study, procedure = started.study, installed_procedure(started)
    media = [each.medium for each in sources[: len(sources) - len(started.contexts)]]  # of those that are judged
    outline = Outline(study, started.stimuli, media, started.sequential)
    varied = {key for index in range(len(media)) for own in procedure.extremes(outline, index) for key in own}
    are_sounds = {*media} == {"sound"}
    has_gaps = started.sequential and not procedure.switches(study) and procedure.n_intervals(outline) > 1
    if started.contexts:
        yield from _contexts(started, varied, are_sounds)
    if visuals := [each for each in sources if not isinstance(each, Sound)]:
        yield from _pictures(visuals, study.picture, varied)
        yield from _screen(study.picture, has_gaps and not are_sounds)
    if sounds := [each for each in sources if isinstance(each, Sound)]:
        yield from _playing(started, varied, has_gaps and are_sounds)
        yield from sound_methods(sounds)


def _contexts(started: Started, varied: Collection[str], are_sounds: bool) -> Iterator[str]:
    paired = [cells for each in started.stimuli for cells in each.cells() if cells.get(WITH)]
    which = "Each stimulus" if len(paired) == sum(len(each.views) for each in started.stimuli) else "Some stimuli each"
    yield f"{which} came with a {'picture' if are_sounds else 'sound'}, which was not judged."
    if ASYNCHRONY not in varied and any(delays_s := [number(cells.get(ASYNCHRONY, "0")) for cells in paired]):
        yield f"The sound began {_span(delays_s)} s after the picture."


def _pictures(visuals: Sequence[Visual], settings: PictureSettings, varied: Collection[str]) -> Iterator[str]:
    """What the procedure has `varied` is left to its own sentences."""
    measures = []
    for key, words in MEASURES.items():
        numbers = [own for each in visuals if (own := getattr(each, key, None)) is not None]
        is_implied = key == "size_deg" and any(isinstance(each, Pattern) and each.sd_deg for each in visuals)
        if len(numbers) == len(visuals) and key not in varied and not is_implied:
            measures.append(words.format(_span(numbers)))
    kinds = listed(dict.fromkeys(DRAWN.get(each.kind, "images") for each in visuals))
    if measures or kinds != "images":
        yield f"The pictures were {' with '.join(filter(None, [kinds, listed(measures)]))}."
    durations_s = [each.duration_s or settings.duration_s or 0 for each in visuals]
    if all(durations_s) and "duration_s" not in varied:
        yield f"Pictures were shown for {_span(durations_s)} s."
    if settings.envelope in ENVELOPES and settings.envelope_s:
        yield ENVELOPES[settings.envelope].format(settings.envelope_s)


def _screen(settings: PictureSettings, has_gaps: bool) -> Iterator[str]:
    if has_gaps:
        yield f"A blank of {settings.gap_s:g} s parted the intervals."
    elif settings.radius_deg:
        yield f"The pictures stood on a ring with a radius of {settings.radius_deg:g}°."
    elif settings.spacing_deg:
        yield f"The pictures' centres were {settings.spacing_deg:g}° apart."
    if settings.background_cd_m2 is not None:
        yield f"The background was {settings.background_cd_m2:g} cd/m²."
    if settings.reference:
        yield f"The reference {REFERENCES[settings.reference].format(settings.flicker_s)}."


def _playing(started: Started, varied: Collection[str], has_gaps: bool) -> Iterator[str]:
    sound = started.study.sound
    words = [f"{sound.gap_s:g} s apart"] if has_gaps else []
    if sound.match_loudness:
        words.append("matched in loudness")
    if sound.level:
        is_generated = any(each.is_generated for each in started.stimuli)  # `sound_methods` gives their weighting
        units = {SPL: "dB SPL" if is_generated else f"dB({sound.weighting}) SPL", HL: "dB HL", SL: "dB SL"}
        own = {key for each in started.stimuli for cells in each.cells() for key, cell in cells.items() if cell}
        has_others = any(key.startswith(("level_db", "gain_db")) for key in (*own, *varied))
        unless = " unless their row or the procedure set another level" if has_others else ""
        words.append(f"at {sound.level.db:g} {units[sound.level.key]}{unless}")
    if words:
        yield f"Sounds were {', '.join(words)}."


def sound_methods(sounds: Sequence[Sound]) -> Iterator[str]:
    generators = [part.generator for sound in sounds for part in sound.parts if part.generator != "file"]
    kinds = [
        f"the output of {each} (SHA-256 {each.sha256[:12]})" if isinstance(each, Function) else GENERATED[each]
        for each in generators
    ]
    if kinds:
        yield f"psyrig generated {listed(dict.fromkeys(kinds))}."
    if weightings := sorted({WEIGHTED[sound.metering.weighting] for sound in sounds if sound.signal}):
        yield f"Generated levels are RMS values before any ramp, and {listed(weightings, 'or')} if in dB SPL."
    yield _ramps(sounds)
    if cutoffs_hz := sorted({sound.anchor_hz for sound in sounds if sound.anchor_hz}):
        yield f"Anchors were low-passed at {listed(f'{hz / 1000:g}' for hz in cutoffs_hz)} kHz with a linear phase."
    if delays_s := [abs(sound.delay_s) for sound in sounds if sound.delay_s]:
        yield f"Delays of up to {1000 * max(delays_s):.3g} ms against the reference were removed."
    if headroom_db := sounds[0].headroom_db:
        yield f"All sounds were lowered by {abs(headroom_db):.1f} dB, so that none clipped."


def _ramps(sounds: Sequence[Sound]) -> str:
    ramps_ms = [1000 * each.ramp_s for sound in sounds for each in sound.recipes or [sound]]
    if not any(ramps_ms):
        return "No ramp was applied to the sounds."
    return f"Each sound was faded in and out with a raised-cosine ramp of {_span(ramps_ms)} ms."


def _span(numbers: Iterable[float]) -> str:
    ordered = sorted(numbers)
    return " to ".join(dict.fromkeys(f"{each:g}" for each in (ordered[0], ordered[-1])))
