"""The onsets of one driver's presentations as they happen: for the controller, and for a trigger box."""

from collections.abc import Iterator

from ..protocol.clock import now
from ..protocol.items import Item
from ..protocol.messages import Began, Prepare, Pulsed, Stage
from ..stimuli.media import MEDIA
from ..study.errors import UserError
from ..study.triggers import MAX_CODE, TriggerRig
from .device import Device, KnowingOnsets


class Onsets:
    """One driver has the trigger box. Its own stimuli get their codes at their real onsets, and others' as planned."""

    def __init__(self, driver: str, device: Device, stage: Stage, rig: TriggerRig | None) -> None:
        self._device = device if isinstance(device, KnowingOnsets) else None
        self._is_own = [bool(self._device) and MEDIA[source.medium].driver == driver for source in stage.sources]
        if stage.triggers == driver and not rig:
            raise UserError(
                f"The {driver} driver sends this session's triggers, but its rig file has no [triggers] table. Plug "
                "the trigger box into its machine, and add the table there."
            )
        self.box = None
        if stage.triggers == driver and rig:
            from .triggers import TriggerBox  # most drivers start without pyserial

            self.box = TriggerBox(rig)
        self._items: list[Item] = []
        self._unknown: set[int] = set()  # the items whose onsets the device has yet to tell
        self._ahead_s: dict[int, float] = {}  # those that it has told, until they have come

    def prepare(self, presentation: Prepare) -> None:
        self._items, self._unknown, self._ahead_s = presentation.items, set(), {}
        if self.box:
            self.box.cancel()
            if presentation.answered:
                self.box.send(min(self.box.rig.response + presentation.answered - 1, MAX_CODE), now())

    def start(self, start_s: float) -> None:
        for index, item in enumerate(self._items):
            if item.onset_s is not None and self._is_own[item.source]:
                self._unknown.add(index)
            elif item.onset_s is not None:
                self._trigger(item, start_s + item.onset_s)

    def switch(self, position: int | None, time_s: float) -> None:
        """Send the code of the sound that the listener hears from this moment."""
        for item in self._items:
            if item.position == position:
                self._trigger(item, time_s)

    def poll(self) -> Iterator[Began | Pulsed]:
        if self._device and self._unknown:
            for index, onset_s in sorted(self._device.onsets_s().items()):
                if index in self._unknown:
                    self._unknown.remove(index)
                    self._ahead_s[index] = onset_s
                    self._trigger(self._items[index], onset_s)
        if come := [index for index, onset_s in self._ahead_s.items() if onset_s <= now()]:
            yield Began(items=come, onsets_s=[self._ahead_s.pop(index) for index in come])
        if self.box:
            yield from (Pulsed(**pulse._asdict()) for pulse in self.box.sent())

    def close(self) -> None:
        if self.box:
            self.box.close()

    def _trigger(self, item: Item, onset_s: float) -> None:
        if self.box and item.trigger:
            self.box.send(item.trigger, onset_s)
