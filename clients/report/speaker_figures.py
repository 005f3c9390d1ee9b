"""The plots of a sound calibration: frequency responses, and impulse responses."""

import math

import numpy as np
from matplotlib.figure import Figure

from ...calibration.audio.acoustics import smoothed_db
from ...calibration.audio.arrivals import arrival_frames
from ...calibration.audio.method import SoundVerification
from ...calibration.audio.speaker_profile import HeadphoneProfile
from .page import Chart, Section
from .style import BLUE, GREY, ORANGE, new_figure, styled


def figures(found: SoundVerification, is_check: bool) -> list[Section]:
    profile, sections = found.profile, []
    before = f"as found on {profile.measured.astimezone():%Y-%m-%d}" if is_check else "as found"
    labels = before, "corrected, today" if is_check else "corrected"
    on_coupler = isinstance(profile, HeadphoneProfile)
    if profile.has_responses or (on_coupler and len(profile.frequencies_hz) > 1):
        caption = f"{'On the coupler' if on_coupler else 'At the listening position'}, smoothed over a sixth octave."
        sections.append(Section("Frequency responses", [Chart(_spectra(found, labels), caption)]))
    mains = [name for name, speaker in profile.speakers.items() if not speaker.passband.is_bass]
    if not on_coupler and found.responses.keys() & mains:
        caption = "Impulse responses, each scaled to its own peak."
        if len(mains) < len(profile.speakers):
            caption += " A woofer's is too broad to show here."
        sections.append(Section("Arrival and polarity", [Chart(_arrivals(found, mains, labels), caption)]))
    return sections


@styled
def _spectra(found: SoundVerification, labels: tuple[str, str]) -> Figure:
    profile, rate_hz = found.profile, found.profile.sample_rate_hz
    rows = math.ceil(len(profile.speakers) / 4)
    columns = math.ceil(len(profile.speakers) / rows)
    centres_hz = np.geomspace(20, min(18000, 0.39 * rate_hz), 160)
    figure, lines = new_figure(9, 0.6 + (1.9 if columns > 2 else 2.6) * rows), {}
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for axes, (name, speaker) in zip(grid, profile.speakers.items(), strict=False):
        curves = [
            (labels[0], speaker.response, profile.reference_db, GREY),
            (labels[1], found.responses.get(name), profile.reference_db, BLUE),
            ("equaliser", speaker.equaliser, 0, ORANGE),
        ]
        for label, response, zero_db, colour in curves:
            if response is not None:
                gains_db = smoothed_db(response, rate_hz, centres_hz, 1 / 6) - zero_db
                (lines[label],) = axes.semilogx(centres_hz, gains_db, color=colour)
        axes.set(title=name, ylim=(-24, 24), yticks=range(-24, 25, 12))
        axes.set_xticks([100, 1000, 10000], ["100", "1k", "10k"])
        axes.grid()
    for axes in grid[len(profile.speakers) :]:
        axes.remove()
    figure.legend(lines.values(), lines.keys(), loc="outside upper right", ncols=3)
    figure.supxlabel("Frequency (Hz)", fontsize="medium")
    figure.supylabel("dB re the aligned level", fontsize="medium")
    return figure


@styled
def _arrivals(found: SoundVerification, names: list[str], labels: tuple[str, str]) -> Figure:
    speakers, rate_hz = found.profile.speakers, found.profile.sample_rate_hz
    raw = {name: speakers[name].response for name in names}
    corrected = {name: found.responses[name] for name in names if name in found.responses}
    figure = new_figure(9, 0.9 + 0.42 * len(names))
    grid = figure.subplots(1, 2, sharey=True, width_ratios=[2, 1])
    for axes, responses, colour, label in zip(grid, (raw, corrected), (GREY, BLUE), labels, strict=True):
        arrivals = [arrival_frames(response) for response in responses.values()]
        for name, response in responses.items():
            time_ms = 1000 * (np.arange(len(response)) - min(arrivals)) / rate_hz
            shown = (time_ms > -1) & (time_ms < 1.2 * 1000 * np.ptp(arrivals) / rate_hz + 1)
            trace = 0.6 * response[shown] / np.abs(response).max() - names.index(name)
            axes.plot(time_ms[shown], trace, color=colour, linewidth=1)
        axes.set(xlabel="Time after the first arrival (ms)", title=label.capitalize())
    grid[0].set_yticks(-np.arange(len(names)), names)
    return figure
