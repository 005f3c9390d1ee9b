"""A simulated listening room with known speakers: in memory, and as a JACK client that PortAudio can open."""

from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import soxr
from scipy import signal

from psyrig.calibration.audio.headphones import CouplerSweepMethod
from psyrig.calibration.audio.method import SoundOptions
from psyrig.calibration.audio.microphone import MicrophoneProfile
from psyrig.calibration.audio.speakers import SweepMethod
from psyrig.calibration.audio.sweeps import Sweeps
from psyrig.stimuli.sound.chain import Chain
from support import jack
from support.sounds import RATE_HZ, SEVEN, rig

FULL_SCALE_DB_SPL = 110.0  # of the microphone
SENSITIVITY_DB = 90.0  # dB SPL less dBFS RMS, of a speaker with a gain of 0 dB
SWEEP_DBFS = -20.0
MICROPHONE = MicrophoneProfile(device="", input=1, basis="calibrator", full_scale_db_spl=FULL_SCALE_DB_SPL)


@dataclass(frozen=True)
class Room:
    """Gains of ±6 dB, delays up to 15 ms, one speaker inverted, and noise 30 dB under the loudest sweep allowed."""

    gains_db: tuple = (0.0, 6.0, -6.0, 2.3, -3.7, 4.4, -1.2)
    delays_frames: tuple = (0.0, 131.3, 720.0, 48.0, 307.6, 555.25, 402.8)
    inverted: tuple = ("RR",)
    dead: tuple = ()
    snr_db: float = 30.0
    reflections: int = 12
    bump_db: float = 0.0  # at 1 kHz, an octave wide
    names: tuple = field(default=tuple(SEVEN))
    bands_hz: dict = field(default_factory=dict)  # by name: the two corners, and the order of each

    @property
    def noise_rms(self):
        return 10 ** ((SWEEP_DBFS + SENSITIVITY_DB - self.snr_db - FULL_SCALE_DB_SPL) / 20)

    def responses(self):
        """Frames x speakers, from each output to the microphone's input. Each has reflections of its own."""
        frequencies_hz = np.fft.rfftfreq(16384, 1 / RATE_HZ)
        resonance = signal.freqz(*signal.iirpeak(1000, 1.4, RATE_HZ), frequencies_hz, fs=RATE_HZ)[1]
        columns = []
        for index, name in enumerate(self.names):
            *corners_hz, order = self.bands_hz.get(name, (60, 17000, 2))
            sections = signal.butter(order, corners_hz, "bandpass", fs=RATE_HZ, output="sos")
            box = signal.sosfreqz(sections, frequencies_hz, fs=RATE_HZ)[1]
            box = box * (1 + (10 ** (self.bump_db / 20) - 1) * resonance)
            draw = np.random.default_rng(index)
            lags = np.append(0, draw.uniform(150, 3000, self.reflections))
            sizes = np.append(1, draw.choice([-0.4, 0.4], self.reflections)) * np.exp(-lags / 1500)
            arrivals = 64 + self.delays_frames[index] + lags
            paths = np.exp(-2j * np.pi * np.outer(frequencies_hz / RATE_HZ, arrivals)) @ sizes
            gain = 10 ** ((self.gains_db[index] + SENSITIVITY_DB - FULL_SCALE_DB_SPL) / 20)
            columns.append(gain * (name not in self.dead) * (-1) ** (name in self.inverted) * np.fft.irfft(box * paths))
        return np.column_stack(columns)[: 12288 if self.bands_hz else 5120]

    def microphone(self, feed):
        """Without the noise."""
        return signal.oaconvolve(feed[:, : len(self.names)], self.responses(), axes=0).sum(axis=1)

    def pressure(self, feed):
        return self.microphone(feed) * 10 ** (FULL_SCALE_DB_SPL / 20)

    def band_db(self, feed, low_hz, high_hz):
        """The gain from pink noise in a band to the microphone, for a feed that is the response to an impulse."""
        frequencies_hz = np.fft.rfftfreq(2 * RATE_HZ, 1 / RATE_HZ)
        inside = (frequencies_hz >= low_hz) & (frequencies_hz <= high_hz)
        powers = np.abs(np.fft.rfft(self.pressure(feed), 2 * RATE_HZ)[inside]) ** 2
        return 10 * np.log10(np.average(powers, weights=1 / frequencies_hz[inside]))

    def but(self, **changes):
        return replace(self, **changes)


def surround(n_mains, sub_db, order=2):
    """Main speakers with no reflections, so that any band gives the same gain, and a subwoofer of 25 to 120 Hz."""
    names, usual = ("L", "R", "C", "LS", "RS", "LB", "RB")[:n_mains], Room()
    return Room(
        names=(*names, "LFE"),
        gains_db=(*usual.gains_db[:n_mains], sub_db),
        delays_frames=(*usual.delays_frames[:n_mains], 250),
        bands_hz={"LFE": (25, 120, order)},
        inverted=(),
        reflections=0,
    )


def with_modes(response, seed):
    """The response in a room with eight modes from 30 to 160 Hz."""
    draw, impulse = np.random.default_rng(seed), signal.unit_impulse(len(response))
    modes = [signal.iirpeak(hz, draw.uniform(5, 20), RATE_HZ) for hz in draw.uniform(30, 160, 8)]
    ringing = impulse + sum(2 * draw.normal() * signal.lfilter(*mode, impulse) for mode in modes)
    return signal.fftconvolve(response, ringing)


def a_weighted(pressure):
    """By the magnitude formula of IEC 61672, apart from psyrig's own."""
    f2 = np.fft.rfftfreq(len(pressure), 1 / RATE_HZ) ** 2
    a = 12194**2 * f2**2 / ((f2 + 20.6**2) * np.sqrt((f2 + 107.7**2) * (f2 + 737.9**2)) * (f2 + 12194**2))
    return np.fft.irfft(np.fft.rfft(pressure) * a * 10**0.1, len(pressure))


def c_weighted(pressure):
    f2 = np.fft.rfftfreq(len(pressure), 1 / RATE_HZ) ** 2
    return np.fft.irfft(
        np.fft.rfft(pressure) * 1.0072 * 12194**2 * f2 / (f2 + 20.6**2) / (f2 + 12194**2), len(pressure)
    )


def fast_db_a(pressure):
    decay = np.exp(-1 / (0.125 * RATE_HZ))
    return 10 * np.log10(
        signal.lfilter([1 - decay], [1, -decay], a_weighted(np.pad(pressure, 2400)) ** 2).max() + 1e-30
    )


def alignment(room, profile):
    """By the room's own truth: each corrected speaker's dB(A) for pink noise at 0 dBFS, and its arrival in frames."""
    frequencies_hz = np.fft.rfftfreq(32768, 1 / RATE_HZ).clip(1)
    pink = np.fft.irfft(
        (frequencies_hz <= 20000) / np.sqrt(frequencies_hz) * np.exp(-1j * np.pi * np.arange(16385) / 2)
    )
    levels_db, arrivals = {}, {}
    for name, speaker in profile.speakers.items():
        feed = profile.correct(np.outer(pink, np.array(room.names) == name), list(room.names))
        levels_db[name] = 10 * np.log10(np.sum(a_weighted(room.pressure(feed)) ** 2) / np.sum(a_weighted(pink) ** 2))
        arrivals[name] = room.delays_frames[room.names.index(name)] + speaker.delay_frames
    return np.array(list(levels_db.values())), np.array(list(arrivals.values()))


class MemoryBooth:
    """The room with no device in between. It is also the person, who reads a meter without error."""

    host_api = ""

    def __init__(self, room, drift_ppm=0.0, **audio):
        self.room, self.drift_ppm = room, drift_ppm
        self.audio = rig(speakers={name: k for k, name in enumerate(room.names, start=1)}, **audio).audio
        self.draw, self.played, self.said, self.now_sounding = np.random.default_rng(0), [], [], None

    def play(self, feed, profile):
        feed = profile.correct(feed, list(self.room.names)) if profile else feed
        self.played.append(Chain(self.audio, profile).admit(feed).feed)

    @contextmanager
    def sounding(self, feed, profile):
        self.play(feed[: 3 * RATE_HZ], profile)
        self.now_sounding = self.played[-1]
        yield
        self.now_sounding = None

    def take(self, feed, profile):
        self.play(feed, profile)
        take = np.pad(self.room.microphone(self.played[-1]), (self.draw.integers(2000, 12000), RATE_HZ // 2))
        take += self.draw.normal(0, self.room.noise_rms, len(take))
        return soxr.resample(take, RATE_HZ, RATE_HZ * (1 + self.drift_ppm / 1e6)) if self.drift_ppm else take

    def say(self, text):
        self.said.append(text)

    def confirm(self, question):
        return True

    def read_db(self, question):
        power = (self.room.noise_rms * 10 ** (FULL_SCALE_DB_SPL / 20)) ** 2
        if self.now_sounding is not None:
            weighted = {"A": a_weighted, "C": c_weighted, "Z": np.asarray}[question[-2]]
            power += np.mean(weighted(self.room.pressure(self.now_sounding))[RATE_HZ // 2 : 5 * RATE_HZ // 2] ** 2)
        return round(10 * np.log10(power), 1)

    def require(self, question):
        self.said.append(question)

    def by_sweeps(self, **options):
        return SweepMethod(self, self, SoundOptions(**options), MICROPHONE)

    def sweeps(self, duration_s=0.5, level_dbfs=SWEEP_DBFS):
        return Sweeps(duration_s, RATE_HZ, len(self.room.names), level_dbfs)

    def profile(self, boost_db=None):
        return self.by_sweeps(boost_db=boost_db).align(self.sweeps())

    def check(self, profile):
        return self.by_sweeps().verify(profile, self.sweeps())


@contextmanager
def on_jack(server, room, *, drift_ppm=0.0, calibrator_db_spl=None, speed=1):
    """The device `room`, with 8 outputs and the microphone as its input, and `usb`, the microphone on its own clock.

    It gives a capture of what the speakers were sent. A `speed` above 1 lets the server run up to that much faster
    than the clock, which suits only what counts in frames.
    """
    responses, played = server.folder / "room.npy", server.folder / "room.raw"
    np.save(responses, room.responses())
    played.unlink(missing_ok=True)
    tone_rms = 0 if calibrator_db_spl is None else 10 ** ((calibrator_db_spl - FULL_SCALE_DB_SPL) / 20)
    with jack.client(server, "jack_room.py", responses, played, room.noise_rms, drift_ppm, tone_rms, speed):
        yield jack.Capture(played, 8)


@dataclass(frozen=True)
class Coupler(Room):
    """Unequal earphones on an ear simulator: R is 4 dB weaker, inverted, leaky and resonant elsewhere."""

    names: tuple = ("L", "R")
    gains_db: tuple = (12.0, 8.0)
    inverted: tuple = ("R",)
    seated: str = ""  # the other one only leaks in; with neither named, the microphone hears both

    def responses(self):
        columns = []
        for name, gain_db, low_hz, peak_hz in zip(self.names, self.gains_db, (30, 200), (2800, 3600), strict=False):
            impulse = signal.lfilter(*signal.butter(1, low_hz, "highpass", fs=RATE_HZ), signal.unit_impulse(4096, 64))
            response = impulse + 2 * signal.lfilter(*signal.iirpeak(peak_hz, 2, RATE_HZ), impulse)
            gain_db += SENSITIVITY_DB - FULL_SCALE_DB_SPL - (0 if self.seated in ("", name) else 35)
            columns.append(response * 10 ** (gain_db / 20) * (name not in self.dead) * (-1) ** (name in self.inverted))
        return np.column_stack(columns)

    def ears(self, feed):
        """The pressure at each ear, as frames x ears."""
        responses = self.but(seated="").responses() * 10 ** (FULL_SCALE_DB_SPL / 20)
        return signal.oaconvolve(feed[:, :2], responses, axes=0)


class CouplerBooth(MemoryBooth):
    """A person who puts the earphone that is asked for on the coupler, and an amplifier with 2 V at full scale."""

    def __init__(self, coupler, swapped=False, **audio):
        super().__init__(coupler, transducers="headphones", **audio)
        self.swapped = swapped

    def require(self, question):
        self.said.append(question)
        self.room = self.room.but(seated="L" if ("left" in question) != self.swapped else "R")

    def read_volts(self, question):
        return round(2 * self.now_sounding[4800:].std(axis=0).max() * (0.8 if question[0] == "R" else 1), 4)

    def by_sweeps(self, **options):
        return CouplerSweepMethod(self, self, SoundOptions(**{"start_dbfs": -55, "sweep_s": 0.5} | options), MICROPHONE)

    def profile(self, boost_db=None):
        return self.by_sweeps(boost_db=boost_db).run(None).profile
