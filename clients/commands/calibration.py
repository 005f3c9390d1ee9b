from pathlib import Path
from typing import Annotated, Literal

import typer

from . import calibrate

RigPath = Annotated[Path, typer.Option(help="The rig file.")]
Yes = Annotated[bool, typer.Option("--yes", help="Answer yes to each question.")]
MeterWeighting = Annotated[Literal["A", "C", "Z"], typer.Option(case_sensitive=False, help="What the meter is set to.")]
DailyCheck = Annotated[bool, typer.Option("--verify", help="The daily check of the stored profile.")]
Boost = Annotated[float, typer.Option(min=0, max=12, help="The most that an equaliser may add.")]
StartLevel = Annotated[float, typer.Option(min=-100, max=-10, help="The first test signal's RMS level.")]
MaxLevel = Annotated[float, typer.Option(min=-100, max=-6, help="The highest RMS level.")]
By = Literal["light-sensor", "microphone", "loop-back"]
SweepLength = Annotated[float, typer.Option(min=0.5, max=10, help="Longer suits a noisy room.")]


@calibrate.command()
def display(
    rig: Annotated[Path, typer.Option(help="The rig file, which names the light meter.")],
    verify: Annotated[bool, typer.Option("--verify", help="Only check that the stored profile still holds.")] = False,
    study: Annotated[
        Path | None, typer.Option(help="Measure on this study's background.", show_default="mid-grey")
    ] = None,
    patch_area: Annotated[float, typer.Option(min=0.002, max=0.4, help="The patch's share of the screen.")] = 0.05,
    settle_s: Annotated[float, typer.Option(min=0, max=60, help="The wait between a patch and its reading.")] = 0.3,
    max_readings: Annotated[
        int | None,
        typer.Option(
            "--most-readings", min=80, max=1000, help="Stop refining here.", show_default="300, or 100 if typed in"
        ),
    ] = None,
) -> None:
    """Measure the screen with a light meter, so that it shows the luminance that a study asks for."""
    from ..calibrating import display
    from ..calibrating.rig_file import claimed

    with claimed(rig, "display") as file:
        if verify:
            display.verify(file, settle_s)
        else:
            display.calibrate(file, study, patch_area, settle_s, max_readings)


@calibrate.command()
def microphone(
    rig: RigPath,
    verify: Annotated[bool, typer.Option("--verify", help="Compare with the stored level; store nothing.")] = False,
    calibrator: Annotated[bool, typer.Option(help="Without one, the microphone's file gives an estimate.")] = True,
    level_db_spl: Annotated[float, typer.Option(min=60, max=130, help="The calibrator's certified level.")] = 94.0,
    gain: Annotated[str, typer.Option(help="The preamplifier's setting, for the record.")] = "",
    yes: Yes = False,
) -> None:
    """Tie the measurement microphone to dB SPL with a 1 kHz calibrator, and read its response file."""
    from ..calibrating import microphone
    from ..calibrating.rig_file import RigFile
    from ..calibrating.terminal import Terminal

    if verify:
        microphone.verify(RigFile(rig), Terminal(yes), level_db_spl)
    else:
        microphone.calibrate(RigFile(rig), Terminal(yes), level_db_spl if calibrator else None, gain)


@calibrate.command()
def speakers(
    rig: RigPath,
    verify: DailyCheck = False,
    meter: Annotated[bool, typer.Option("--meter", help="Use pink noise and a hand-held level meter.")] = False,
    weighting: MeterWeighting = "A",
    distance: Annotated[
        list[str] | None, typer.Option(metavar="NAME=METRES", help="With --meter: each speaker's distance.")
    ] = None,
    equalise: Annotated[bool, typer.Option("--equalise", help="Also flatten each speaker's response.")] = False,
    boost_db: Boost = 6.0,
    flip: Annotated[bool, typer.Option(help="Correct the polarity of an inverted speaker.")] = True,
    start_dbfs: StartLevel = -45.0,
    max_dbfs: MaxLevel = -20.0,
    sweep_s: SweepLength = 1.2,
    yes: Yes = False,
) -> None:
    """Confirm the wiring, then measure and align each loudspeaker's level, delay and polarity."""
    from ...calibration.audio.method import SoundOptions
    from ..calibrating import speakers
    from ..calibrating.rig_file import claimed
    from ..calibrating.terminal import Terminal

    with claimed(rig, "audio") as file:
        distances_m = speakers.read_distances_m(file.audio(), distance or [])
        boost = boost_db if equalise else None
        options = SoundOptions(start_dbfs, max_dbfs, sweep_s, boost, flip, weighting, distances_m)
        speakers.SoundCalibration(file, Terminal(yes), options, meter).run("speakers", verify)


@calibrate.command()
def headphones(
    rig: RigPath,
    verify: DailyCheck = False,
    meter: Annotated[bool, typer.Option("--meter", help="Use tones and a level meter on the coupler.")] = False,
    weighting: MeterWeighting = "Z",
    frequency_hz: Annotated[
        list[float] | None,
        typer.Option(min=20, max=20000, help="With --meter: each tone.", show_default="octaves from 125 to 8000"),
    ] = None,
    sensitivity_db_v: Annotated[
        float | None, typer.Option(min=60, max=150, help="No coupler: the maker's dB SPL for 1 V.")
    ] = None,
    sensitivity_db_mw: Annotated[
        float | None, typer.Option(min=60, max=150, help="No coupler: the maker's dB SPL for 1 mW.")
    ] = None,
    impedance_ohm: Annotated[float | None, typer.Option(min=2, max=5000, help="With --sensitivity-db-mw.")] = None,
    equalise: Annotated[bool, typer.Option("--equalise", help="Also flatten each earphone on the coupler.")] = False,
    boost_db: Boost = 6.0,
    flip: Annotated[bool, typer.Option(help="Correct the polarity of an inverted earphone.")] = True,
    start_dbfs: StartLevel = -55.0,
    max_dbfs: MaxLevel = -20.0,
    sweep_s: SweepLength = 1.2,
    yes: Yes = False,
) -> None:
    """Measure each earphone on a coupler, or estimate its level from its sensitivity and a voltage."""
    from ...calibration.audio.headphones import db_per_volt
    from ...calibration.audio.method import SoundOptions
    from ...study.errors import UserError
    from ..calibrating.rig_file import claimed
    from ..calibrating.speakers import SoundCalibration
    from ..calibrating.terminal import Terminal

    if sum([meter, sensitivity_db_v is not None, sensitivity_db_mw is not None]) > 1:
        raise UserError("Give only one of --meter, --sensitivity-db-v and --sensitivity-db-mw.")
    if (sensitivity_db_mw is None) != (impedance_ohm is None):
        raise UserError("--sensitivity-db-mw and --impedance-ohm go together. Give both, or --sensitivity-db-v.")
    if sensitivity_db_mw and impedance_ohm:
        sensitivity_db_v = db_per_volt(sensitivity_db_mw, impedance_ohm)
    boost = boost_db if equalise else None
    options = SoundOptions(
        start_dbfs, max_dbfs, sweep_s, boost, flip, weighting, {}, frequency_hz or [], sensitivity_db_v
    )
    with claimed(rig, "audio") as file:
        SoundCalibration(file, Terminal(yes), options, meter).run("headphones", verify)


@calibrate.command()
def timing(
    rig: RigPath,
    verify: Annotated[bool, typer.Option("--verify", help="Only check that the stored latencies still hold.")] = False,
    by: Annotated[list[By] | None, typer.Option(help="The method.", show_default="what the rig can do")] = None,
    trials: Annotated[int, typer.Option(min=3, max=1000, help="Flashes or bursts for a sensor.")] = 20,
    threshold: Annotated[
        int | None, typer.Option(min=0, max=100, help="Of the pad's sensor.", show_default="as it is")
    ] = None,
    speaker: Annotated[str, typer.Option(help="The speaker that plays.", show_default="C, or the first")] = "",
    level_dbfs: Annotated[float, typer.Option(min=-100, max=-15, help="The RMS level of the bursts.")] = -35.0,
    yes: Yes = False,
) -> None:
    """Measure how late the screen and the loudspeakers are, so that times refer to what was seen and heard."""
    from ...calibration.timing.profile import Method
    from ..calibrating.rig_file import claimed
    from ..calibrating.terminal import Terminal
    from ..calibrating.timing import Timing

    methods: dict[By, Method] = {"light-sensor": "light sensor", "microphone": "microphone", "loop-back": "loop-back"}
    with claimed(rig, "display", "audio") as file:
        timing = Timing(file, Terminal(yes), trials, threshold, speaker, level_dbfs)
        (timing.verify if verify else timing.calibrate)([methods[each] for each in by or []])
