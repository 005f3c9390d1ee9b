"""What a sound file's header says and libsndfile does not pass on: the order of its channels, and its true end.

libsndfile takes a truncated file for a short one.
"""

import io
import re
import struct
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ...study.errors import UserError

MASK_BITS = ("L", "R", "C", "LFE", "LB", "RB", "LC", "RC", "CS", "LS", "RS", "T", "TL", "TC", "TR", "TLB", "TCB", "TRB")
PLAIN_ORDERS = {1: "C", 2: "L R"}  # what every format means without a mask
FLAC_ORDERS = {
    3: "L R C",
    4: "L R LS RS",
    5: "L R C LS RS",
    6: "L R C LFE LS RS",
    7: "L R C LFE CS LS RS",
    8: "L R C LFE LB RB LS RS",
}
VORBIS_ORDERS = {  # Opus has them too
    3: "L C R",
    4: "L R LS RS",
    5: "L C R LS RS",
    6: "L C R LS RS LFE",
    7: "L C R LS RS CS LFE",
    8: "L C R LS RS LB RB LFE",
}
CORE_AUDIO_ORDERS = {  # by the upper half of the layout tag in CAF and AIFF; on 7.1, writers disagree
    108: "L R LS RS",
    113: "L R C",
    114: "C L R",
    115: "L R C CS",
    116: "C L R CS",
    117: "L R C LS RS",
    118: "L R LS RS C",
    119: "L C R LS RS",
    120: "C L R LS RS",
    121: "L R C LFE LS RS",
    122: "L R LS RS C LFE",
    123: "L C R LS RS LFE",
    124: "C L R LS RS LFE",
    125: "L R C LFE LS RS CS",
}
CORE_AUDIO_MASK = 1
EXTENSIBLE = b"\xfe\xff"
UNSTATED_SIZES = (2**32 - 1, 2**63 - 1, 2**64 - 1)  # from a program that wrote to a pipe, or RF64
MAX_CHUNKS = 1000
OGG_FIRST_PAGE, OGG_LAST_PAGE = 2, 4


class Order(NamedTuple):
    channels: str = ""  # their names with spaces between; empty if nothing tells
    declared: bool = False  # the file says so itself; otherwise it is its format's custom


# For each format of chunks: where the first begins, the layout of a chunk's name and size, and their alignment.
CHUNKED = {
    **dict.fromkeys((b"RIFF", b"RF64", b"BW64"), (12, "<4sI", 2)),
    **dict.fromkeys((b"RIFX", b"FORM"), (12, ">4sI", 2)),
    b"riff": (40, WAVE64_CHUNK := "<4s12xQ", 8),
    b"caff": (8, ">4sQ", 1),
}


def read_order(path: Path, count: int) -> Order:
    """Return the order of a file's `count` channels. A file that ends before its header says is refused."""
    with path.open("rb") as file:
        _skip_id3(file)
        magic = file.read(4)
        if magic in CHUNKED:
            order = _of_chunks(path, file, *CHUNKED[magic])
        elif magic == b"fLaC":
            order = _of_flac(file, count)
        elif magic == b"OggS":
            order = _of_ogg(path, file, count)
        else:
            order = Order()
            if _stated_bytes(magic + file.read(1020)) > path.stat().st_size:
                raise truncated(path)
    return order if len(order.channels.split()) == count else Order(PLAIN_ORDERS.get(count, ""))


def with_open_length(path: Path, rate_hz: int) -> io.BytesIO | None:
    """Copy an MP3 file that does not state its length, with a first frame that states too much.

    Otherwise libsndfile guesses the length from the first bit rate, and stops there.
    """
    with path.open("rb") as file:
        _skip_id3(file)
        content = file.read()
    if not (first := re.search(rb"(?s)\xff[\xe2\xe3\xf2\xf3\xfa\xfb]..", content)):
        return None
    header, content = first[0], content[first.start() :]
    if b"Xing" in content[:50] or b"Info" in content[:50]:
        return None
    is_mpeg_1, is_mono = header[1] & 0x18 == 0x18, header[3] >> 6 == 3
    side_bytes = (17 if is_mono else 32) if is_mpeg_1 else (9 if is_mono else 17)
    frame_bytes = (144 * 128_000 if is_mpeg_1 else 72 * 80_000) // rate_hz  # at the ninth bit rate
    frame = bytes([0xFF, header[1] | 1, 0x90 | header[2] & 0x0C, header[3]]) + bytes(side_bytes)
    frame += b"Xing" + struct.pack(">II", 1, len(content))
    return io.BytesIO(frame.ljust(frame_bytes, b"\0") + content)


def truncated(path: Path) -> UserError:
    return UserError(f"{path} is truncated: it ends before the length that its header states. Copy or export it again.")


def _skip_id3(file: BinaryIO) -> None:
    tag = file.read(10)
    size = sum(byte << 7 * place for place, byte in enumerate(reversed(tag[6:])))
    file.seek(10 + size if tag.startswith(b"ID3") else 0)


def _of_chunks(path: Path, file: BinaryIO, position: int, layout: str, alignment: int) -> Order:
    order, long_size, file_bytes, header_bytes = Order(), 0, path.stat().st_size, struct.calcsize(layout)
    for _ in range(MAX_CHUNKS):
        if (start := position + header_bytes) > file_bytes:
            break
        file.seek(position)
        name, size = struct.unpack(layout, file.read(header_bytes))
        if size in UNSTATED_SIZES:
            size = long_size or file_bytes - start
        elif layout == WAVE64_CHUNK:  # its size counts its header
            size = max(size - header_bytes, 0)
        body, position = file.read(min(size, 24)), start + size + -size % alignment
        if name == b"ds64":
            long_size = int.from_bytes(body[8:16], "little")
        elif name == b"fmt " and body[:2] == EXTENSIBLE:
            order = _of_mask(int.from_bytes(body[20:24], "little"))
        elif name in (b"chan", b"CHAN") and len(body) >= 8:
            tag, _, mask = struct.unpack(">HHI", body[:8])
            order = _of_mask(mask) if tag == CORE_AUDIO_MASK else Order(CORE_AUDIO_ORDERS.get(tag, ""), True)
        elif name in (b"data", b"SSND", b"BODY") and start + size > file_bytes:
            raise truncated(path)
    return order


def _of_mask(mask: int) -> Order:
    names = [name for bit, name in enumerate(MASK_BITS) if mask >> bit & 1]
    return Order(" ".join(with_surrounds(names)), declared=True)


def with_surrounds(names: list[str]) -> list[str]:
    """Call the surrounds LS and RS, which 5.0 and 5.1 files call either back or side."""
    if "LS" in names or "RS" in names:
        return names
    return [{"LB": "LS", "RB": "RS"}.get(name, name) for name in names]


def _of_flac(file: BinaryIO, count: int) -> Order:
    is_last = count not in range(3, 9)
    while not is_last and len(header := file.read(4)) == 4:
        is_last, block = header[0] >> 7, file.read(int.from_bytes(header[1:]))
        if mask := re.search(rb"(?i)WAVEFORMATEXTENSIBLE_CHANNEL_MASK=0x([0-9a-f]{1,8})", block):
            return _of_mask(int(mask[1], 16))
    return Order(FLAC_ORDERS.get(count, ""))


def _of_ogg(path: Path, file: BinaryIO, count: int) -> Order:
    file.seek(0)
    first_pages, flags = [], 0
    while (header := file.read(27)).startswith(b"OggS") and len(header) == 27:
        size = sum(file.read(header[26]))
        flags = header[5] if len(body := file.read(size)) == size else 0
        if flags & OGG_FIRST_PAGE:
            first_pages.append(body)
    if len(first_pages) > 1:
        raise UserError(f"{path} holds several streams, of which only the first would play. Export one at a time.")
    if not flags & OGG_LAST_PAGE:
        raise truncated(path)
    is_unordered = any(page.startswith(b"OpusHead") and page[18:19] != b"\1" for page in first_pages)
    return Order() if is_unordered else Order(VORBIS_ORDERS.get(count, ""), declared=True)


def _stated_bytes(start: bytes) -> int:
    """Return the length of an AU or a NIST Sphere file, by its header; otherwise 0."""
    if start[:4] in (b".snd", b"dns.") and len(start) >= 12:
        offset, size = struct.unpack(">II" if start[:4] == b".snd" else "<II", start[4:12])
        return 0 if size in UNSTATED_SIZES else offset + size
    if start.startswith(b"NIST_1A"):
        sizes = {key: int(size) for key, size in re.findall(rb"(\w+) -i (\d+)", start)}
        return 1024 + sizes.get(b"sample_count", 0) * sizes.get(b"channel_count", 1) * sizes.get(b"sample_n_bytes", 1)
    return 0
