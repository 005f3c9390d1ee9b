"""PortAudio's devices: finding the one that a rig file names and no other, and opening it."""

import atexit
import os
import sys
import threading
from dataclasses import dataclass, replace
from typing import Any, Literal

from ...study.audio import DEFAULT_DEVICE, lasting_name
from ...study.errors import UserError
from ...study.files import suggestion
from ..device import DeviceLost
from ..timer import raise_timer

Direction = Literal["input", "output"]

WASAPI, MME, DIRECTSOUND = "Windows WASAPI", "MME", "Windows DirectSound"
MIXING_HOST_APIS = (MME, DIRECTSOUND)  # they accept any number of channels, and mix them down
MIXING_DEVICES = ("default", "sysdefault", "pulse", "pipewire")  # so do these, under ALSA
_abandoned = threading.Event()


@dataclass(frozen=True)
class Endpoint:
    index: int
    name: str
    host_api: str
    channels: int
    rate_hz: int  # its default
    as_default: bool = False  # the rig file asks for the system's device, which is shared with other programs

    @property
    def lasting_name(self) -> str:
        return lasting_name(self.name)

    @property
    def may_mix_down(self) -> bool:
        return self.host_api in MIXING_HOST_APIS or (self.host_api == "ALSA" and self.name in MIXING_DEVICES)


def portaudio(*, asio: bool = False) -> Any:
    """Return the module `sounddevice`. Importing it starts PortAudio, which lists the devices once."""
    raise_timer()
    if asio:
        os.environ["SD_ENABLE_ASIO"] = "1"
    try:
        import sounddevice
    except OSError as error:
        raise UserError(
            "Sound needs the PortAudio library, which is missing. On Debian or Ubuntu: sudo apt install libportaudio2"
        ) from error
    return sounddevice


def release() -> None:
    """Shut PortAudio down. A driver ends without exit handlers, and a JACK server stalls on such a client."""
    if (sounddevice := sys.modules.get("sounddevice")) and not _abandoned.is_set():
        sounddevice._exit_handler()


def abandon() -> None:
    """Never shut PortAudio down, which would wait for ever for a device that has vanished."""
    _abandoned.set()
    atexit.unregister(portaudio()._exit_handler)


def endpoints(direction: Direction) -> list[Endpoint]:
    sounddevice = portaudio()
    apis = sounddevice.query_hostapis()
    return [
        Endpoint(d["index"], d["name"], apis[d["hostapi"]]["name"], channels, round(d["default_samplerate"]))
        for d in sounddevice.query_devices()
        if (channels := d[f"max_{direction}_channels"])
    ]


def find(name: str, host_api: str, direction: Direction, channels: int) -> Endpoint:
    """Find the one device with this whole name. A part of a name could match another device on another day."""
    portaudio(asio="asio" in host_api.lower())
    plain = lasting_name(name).lower()
    offered = [e for e in endpoints(direction) if host_api.lower() in e.host_api.lower()]
    if name.lower() == DEFAULT_DEVICE:
        found = [replace(e, as_default=True) for e in offered if e.index == _default_index(host_api, direction)]
    else:
        found = [e for e in offered if e.name == name] or [e for e in offered if e.lasting_name.lower() == plain]
    if not found:
        raise DeviceLost(
            f"There is no audio {direction} '{name}'{f' under {host_api}' if host_api else ''}."
            f"{suggestion(name, dict.fromkeys(e.name for e in offered))} Plug it in and close other programs that "
            "use it, or copy a name from `psyrig devices` into the rig file."
        )
    if len(found) > 1:
        raise UserError(
            f"'{name}' could be {' or '.join(f'{e.name!r} under {e.host_api}' for e in found)}. "
            "Copy device and host_api from `psyrig devices` into the rig file; rename or unplug a twin."
        )
    (endpoint,) = found
    if endpoint.channels < channels:
        raise UserError(
            f"'{endpoint.name}' has {endpoint.channels} {direction}s, but the rig file uses {direction} {channels}. "
            "Mend the rig file, or enable more channels in the system's sound settings."
        )
    if direction == "output" and channels > 2 and endpoint.may_mix_down:
        raise UserError(
            f"'{endpoint.name}' under {endpoint.host_api} may mix {channels} channels down without saying so. "
            "Name the interface itself, as `psyrig devices` lists it; on Windows, under ASIO or WASAPI."
        )
    return endpoint


def _default_index(host_api: str, direction: Direction) -> int:
    """Find the system's default device. On Windows, prefer WASAPI to MME, which PortAudio would take."""
    sounddevice = portaudio()
    defaults = {api["name"]: api[f"default_{direction}_device"] for api in sounddevice.query_hostapis()}
    named = [api for api in (WASAPI, MME, DIRECTSOUND) if api in defaults and host_api.lower() in api.lower()]
    return defaults[named[0]] if named else sounddevice.default.device[direction]


def open_stream(kind: str, endpoint: Endpoint, rate_hz: int, device: Any, channels: Any, settings: Any) -> Any:
    """Start one of rtmixer's streams. It has no dither, so that unused channels stay silent."""
    sounddevice = portaudio()
    import rtmixer

    try:
        stream = getattr(rtmixer, kind)(
            device=device,
            channels=channels,
            samplerate=rate_hz,
            latency="high",
            dither_off=True,
            extra_settings=settings,
        )
        stream.start()
    except sounddevice.PortAudioError as error:
        raise _refusal(endpoint, rate_hz, error.args[0]) from error
    if abs(stream.samplerate / rate_hz - 1) > 1e-3:
        stream.close()
        raise UserError(
            f"'{endpoint.name}' runs at {stream.samplerate:g} Hz, not {rate_hz}. Mend sample_rate_hz in the rig file."
        )
    return stream


def vanished(endpoint: Endpoint) -> DeviceLost:
    abandon()
    return DeviceLost(f"The audio device '{endpoint.name}' has stopped. Check its power and its cable.")


def exclusive(endpoint: Endpoint) -> Any:
    """Return settings that keep the system from converting the sound of a named device, where there are such."""
    if endpoint.host_api == WASAPI:
        return portaudio().WasapiSettings(exclusive=not endpoint.as_default, auto_convert=endpoint.as_default)
    if endpoint.host_api == "Core Audio" and not endpoint.as_default:
        return portaudio().CoreAudioSettings(change_device_parameters=True, fail_if_conversion_required=True)
    return None


def _refusal(endpoint: Endpoint, rate_hz: int, cause: str) -> DeviceLost:
    """Explain why a stream did not open. PortAudio calls a refused exclusive mode an invalid sample rate."""
    rate = f"check sample_rate_hz in the rig file (the device prefers {endpoint.rate_hz})"
    if endpoint.host_api != WASAPI or endpoint.as_default:
        return DeviceLost(
            f"Cannot open '{endpoint.name}' at {rate_hz} Hz: {cause}. Close other programs that use it, and {rate}."
        )
    return DeviceLost(
        f"Windows refuses exclusive mode for '{endpoint.name}' at {rate_hz} Hz. In the Sound control panel, under the "
        "device's Properties and Advanced, tick 'Allow applications to take exclusive control of this device'. "
        f"Close other programs that use it{'' if rate_hz == endpoint.rate_hz else f', and {rate}'}."
    )
