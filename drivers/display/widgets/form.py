"""A short form: choices, numbers and free text. If it is longer than the screen, it scrolls with the focus."""

import unicodedata
from dataclasses import dataclass, field

from ....protocol.messages import MAX_TYPED
from ....stimuli.picture.geometry import Rectangle
from ....study.forms import FormField
from ..inputs import Input
from ..layers import Layers
from ..playback import Instant
from .pen import FACE, FOOTER, LABEL, LIT_FACE, SMALL, SMALL_FACE, Pen
from .widget import Meaning, Widget

ROW = 0.155  # of the window's height, for a field and its label
MAX_SHOWN = 150  # of the last characters of a text
OF_NUMBERS = "0123456789.,-"


@dataclass
class FormWidget(Widget):
    pen: Pen
    fields: list[FormField]
    area: Rectangle
    submit_box: Rectangle
    focus: int = 0
    typed: list[str] = field(init=False)  # for each field
    _first: int = 0  # the index of the topmost field

    def __post_init__(self) -> None:
        self.typed = [""] * len(self.fields)
        self._n_rows = max(1, int(self.area.size[1] / (ROW * self.pen.height)))
        spare_px = max(self.area.size[1] - len(self.fields) * ROW * self.pen.height, 0)
        self.area = self.area._replace(top=self.area.top + round(spare_px / 2))

    def is_complete(self) -> bool:
        return all(map(self._is_valid, range(len(self.fields))))

    def layers(self, instant: Instant) -> Layers:
        layers = [layer for index, boxes in self._rows().items() for layer in self._layers(index, *boxes)]
        for step, box in self._arrows().items():
            layers += self.pen.text("▲" if step < 0 else "▼", box, 2 * SMALL)
        return tuple(layers)

    def _layers(self, index: int, label_box: Rectangle, box: Rectangle) -> Layers:
        pen, each, typed = self.pen, self.fields[index], self.typed[index]
        layers = pen.text(each.label + _range(each), label_box, FOOTER)
        for option, part in _parts(each, box):
            layers += pen.face(part, LIT_FACE if option == typed else SMALL_FACE)
            layers += pen.label(f"✓ {option}" if option == typed else option, part, FOOTER)
        if not each.options:
            shown = typed if len(typed) <= MAX_SHOWN else f"…{typed[-MAX_SHOWN:]}"
            layers += pen.face(box, FACE if typed and not self._is_valid(index) else LIT_FACE)
            layers += pen.text(f"{shown}|" if index == self.focus else shown, box.grown(-2), FOOTER, LABEL)
        return layers + (pen.outline(box, pen.ink) if index == self.focus else ())

    def take(self, event: Input) -> list[Meaning]:
        each, key = self.fields[self.focus], event.key.removeprefix("NUM_")
        if event.kind == "click":
            self._take_click(event)
            return self._submit() if self.submit_box.holds(event.point) else []
        if event.kind == "key" and key in ("ENTER", "RETURN") and self.focus == len(self.fields) - 1:
            return self._submit()
        if event.kind == "text" and not each.options:
            letters = (c for c in event.character if unicodedata.category(c) not in ("Cc", "Cs"))
            allowed = "".join(c for c in letters if each.kind == "text" or c in OF_NUMBERS)
            self.typed[self.focus] = (self.typed[self.focus] + allowed)[:MAX_TYPED]
        elif key == "BACKSPACE":
            self.typed[self.focus] = "" if each.options else self.typed[self.focus][:-1]
        elif event.kind == "key":
            self._take_key(each, key, event.shift)
        return []

    def _take_key(self, each: FormField, key: str, shift: bool) -> None:
        options, typed = each.options, self.typed[self.focus]
        if key in ("TAB", "ENTER", "RETURN", "DOWN", "UP"):
            self._move_focus(self.focus + (-1 if key == "UP" or shift else 1))
        elif key.isdigit() and 1 <= int(key) <= len(options):
            self.typed[self.focus] = options[int(key) - 1]
        elif key in ("LEFT", "RIGHT") and options:
            index = options.index(typed) + (1 if key == "RIGHT" else -1) if typed else 0
            self.typed[self.focus] = options[index % len(options)]

    def _take_click(self, event: Input) -> None:
        for index, (_, box) in self._rows().items():
            if box.holds(event.point):
                hits = (option for option, part in _parts(self.fields[index], box) if part.holds(event.point))
                self.focus, self.typed[index] = index, next(hits, self.typed[index])
        for step, box in self._arrows().items():
            if box.holds(event.point):
                self._move_focus(self._first + (self._n_rows if step > 0 else -1))

    def _submit(self) -> list[Meaning]:
        """If a field lacks its answer, the focus goes there, and the controller says so."""
        self._move_focus(next((index for index in range(len(self.fields)) if not self._is_valid(index)), self.focus))
        return [Meaning("choose", typed=tuple(self.typed))]

    def _is_valid(self, index: int) -> bool:
        try:
            self.fields[index].value(self.typed[index])
        except ValueError:
            return False
        return True

    def _move_focus(self, index: int) -> None:
        self.focus = index % len(self.fields)
        self._first = min(max(self._first, self.focus - self._n_rows + 1), self.focus)

    def _rows(self) -> dict[int, tuple[Rectangle, Rectangle]]:
        """Return, for each field on the screen, where its label and its answer are."""
        rows, row_px = {}, ROW * self.pen.height
        for row, index in enumerate(range(len(self.fields))[self._first : self._first + self._n_rows]):
            top, x, width = self.area.top + row * row_px, self.area.centre[0], self.area.size[0]
            each = self.fields[index]
            share = {"text": 1, "number": 0.25, "choice": min(1, 0.25 * len(each.options))}[each.kind]
            label = Rectangle.around((x, top + 0.22 * row_px), (width, 0.4 * row_px))
            rows[index] = label, Rectangle.around((x, top + 0.7 * row_px), (share * width, 0.42 * row_px))
        return rows

    def _arrows(self) -> dict[int, Rectangle]:
        """Return the arrows to the fields that are scrolled out of sight, by their direction."""
        side, x = 0.08 * self.pen.height, (self.area.right + self.pen.width) / 2
        ends = {-1: self.area.top + side / 2} if self._first else {}
        ends |= {1: self.area.bottom - side / 2} if self._first + self._n_rows < len(self.fields) else {}
        return {step: Rectangle.around((x, y), (side, side)) for step, y in ends.items()}


def _range(each: FormField) -> str:
    ends = ["" if end is None else f"{end:g}" for end in (each.low, each.high)]
    return f" ({' … '.join(ends).strip()})" if any(ends) else ""


def _parts(each: FormField, box: Rectangle) -> list[tuple[str, Rectangle]]:
    """Return each option of a choice, with its button."""
    step, height = box.size[0] / max(len(each.options), 1), box.size[1]
    centres = ((box.left + (index + 0.5) * step, box.centre[1]) for index in range(len(each.options)))
    return [
        (option, Rectangle.around(centre, (0.94 * step, height)))
        for option, centre in zip(each.options, centres, strict=True)
    ]
