"""The session's sounds, rendered ahead of time within a budget of memory."""

from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from ...protocol.items import Item
from ...stimuli.sound.chain import Admitted, Chain
from ...stimuli.sound.generating import SoundMaker
from ...study.errors import UserError
from ...study.sound import Sound

BUDGET_BYTES = 256_000_000


class SoundCache:
    def __init__(self, chain: Chain, folder: Path, sounds: dict[int, Sound]) -> None:
        self.chain, self.sounds = chain, sounds
        self.trial_size = 2  # so many of the next sounds are worth any memory
        self._maker = SoundMaker(chain, folder)
        self._worker = ThreadPoolExecutor(1, "loader")
        self._kept: OrderedDict[int, Future[Admitted]] = OrderedDict()  # the least recently wanted first

    def sound(self, item: Item) -> Sound:
        return self.sounds[item.source].varied(item.parameters)

    def get(self, items: list[Item]) -> list[Admitted]:
        """Return these sounds as soon as possible. What is only being preloaded gives way."""
        sources = [item.source for item in items if not self._is_fresh(item)]
        for source, future in list(self._kept.items()):
            if (source not in sources and future.cancel()) or (future.done() and future.exception()):
                del self._kept[source]  # a file that failed is read again, since it may have been put right
        self._keep(sources)
        futures = [
            self._worker.submit(self._load, self.sound(item), item.seed)
            if self._is_fresh(item)
            else self._kept[item.source]
            for item in items
        ]
        return [future.result() for future in futures]

    def preload(self, sources: list[int]) -> None:
        """Load in the background as many of these as fit, from the first. A generator is warmed up by that."""
        fitting, total_bytes = [], 0.0
        for source in dict.fromkeys(source for source in sources if source in self.sounds):
            total_bytes += self.size_bytes(source)
            if total_bytes > BUDGET_BYTES and len(fitting) >= self.trial_size:
                break
            fitting.append(source)
        self._keep(fitting)

    def size_bytes(self, source: int) -> float:
        return self.chain.size_bytes(self.sounds[source].duration_s)

    def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _is_fresh(self, item: Item) -> bool:
        return bool(item.parameters or self.sounds[item.source].signal)

    def _keep(self, sources: list[int]) -> None:
        wanted = set(sources)
        total_bytes = sum(map(self.size_bytes, wanted | self._kept.keys()))
        for source in [source for source in self._kept if source not in wanted]:
            if total_bytes > BUDGET_BYTES:
                self._kept.pop(source).cancel()
                total_bytes -= self.size_bytes(source)
        for source in sources:
            if source not in self._kept:
                self._kept[source] = self._worker.submit(self._load, self.sounds[source], 0)
            self._kept.move_to_end(source)

    def _load(self, sound: Sound, seed: int) -> Admitted:
        try:
            return self.chain.admit_sound(sound, self._maker.feed(sound, seed))
        except UserError as error:
            raise UserError(f"{sound.label}: {error}") from error
