"""Laying out a presentation. Heights and widths are shares of the window."""

from collections.abc import Callable, Sequence
from itertools import takewhile

from ...protocol.items import Item
from ...protocol.messages import Prepare
from ...stimuli.picture.geometry import BUTTON_BAND, TEXT_BAND, Layout, Point, Rectangle, photodiode_box
from ...study.errors import UserError
from .answers import Answers, buttons_play, keys, printed_keys
from .playback import Instant
from .scenes import Scene
from .widgets import ratings
from .widgets.buttons import GROWTH, Button, in_a_row, squares
from .widgets.form import FormWidget
from .widgets.guides import IntervalMarks, fixation_marks
from .widgets.pen import FACE, FOOTER, MESSAGE, QUESTION, SMALL_FACE, Pen
from .widgets.sliders import Sliders
from .widgets.timeline import Timeline
from .widgets.viewer import Viewer
from .widgets.widget import PROCEED, REPLAY, SILENCE, Meaning, Still

Entry = tuple[str, Meaning, str]  # a button's label, its meaning, and the key that is printed on it


class Composer:
    """Makes the scene of one presentation: all of it but its pictures, which take longer to load."""

    def __init__(
        self, presentation: Prepare, pictures: Sequence[Item], layout: Layout, pen: Pen, is_quiet: bool
    ) -> None:
        self.presentation, self.pictures, self.layout, self.pen = presentation, pictures, layout, pen
        answers = Answers()
        self.scene = Scene(Viewer(pen.height, pen.ink, answers.take), answers, {item.position for item in pictures})
        self.is_quiet = is_quiet and bool(pictures)
        self.is_in_turn = presentation.sequential or buttons_play(presentation) or not pictures
        self.stay = [item for item in pictures if not item.duration_s]
        # With a reference that has no place of its own, each test gives way to it.
        self.shares_places = not self.is_in_turn and layout.settings.reference in ("toggle", "flicker")
        self.labelled = [item for item in presentation.items if item.role != "context"]
        self.references = [item for item in presentation.items if item.role == "reference"]
        centres = self.scene.viewer.centres = self._centres()
        self.places = {each: Rectangle.around(centre, layout.largest_px) for each, centre in centres.items()}

    def compose(self, photodiode: str | None, notice: str) -> Scene:
        """`notice` stands above every message."""
        presentation, pen, scene = self.presentation, self.pen, self.scene
        for text in self._texts():
            pen.fonts.require(text)
        scene.photodiode = photodiode_box(photodiode, *pen.size_px) if photodiode else None
        if presentation.widgets.fields:
            self._add_form()
        elif presentation.items:
            self._add_question()
        else:
            self._add_message(notice)
        self._add_feedback()
        return scene

    def _texts(self) -> list[str]:
        """Return those that a procedure may have made, and that the stage therefore lacked."""
        presentation, widgets = self.presentation, self.presentation.widgets
        labels = [each.label for each in (*presentation.items, *widgets.options)]
        return [presentation.text, *labels, *(label for slider in widgets.sliders for label in slider.labels)]

    def _centres(self) -> dict[int, Point]:
        """Return, by position, the centre of each picture that has a place of its own."""
        if self.is_in_turn:
            return {item.position: self.layout.view.box.centre for item in self.pictures}
        centres = self.layout.centres(self.presentation.slots)
        placed = [item for item in self.pictures if not (item.role == "reference" and self.shares_places)]
        if lacking := [item.name for item in placed if item.position not in centres]:
            raise UserError(f"There is no place for '{lacking[0]}' beside the others. Set picture.reference.")
        return {item.position: centres[item.position] for item in placed}

    def _add_message(self, notice: str) -> None:
        presentation, pen = self.presentation, self.pen
        words = (
            *pen.text(presentation.text, pen.box(0.5, 0.72, 0.8), MESSAGE),
            *pen.text(presentation.footer, pen.box(1 - TEXT_BAND / 2, TEXT_BAND, 0.8), FOOTER),
            *pen.text(notice, pen.box(TEXT_BAND / 2, TEXT_BAND, 0.8), FOOTER),
        )
        self.scene.widgets.append(Still(words, lambda instant: instant.has_started))
        self.scene.answers.keys = keys(presentation, [])
        self.scene.answers.elsewhere = PROCEED if presentation.expects == "any" else None

    def _add_form(self) -> None:
        presentation, pen, scene = self.presentation, self.pen, self.scene
        top = 0.5 if len(presentation.text) > 400 else 0.2 if presentation.text else 0.05  # a consent is long
        scene.widgets.append(Still(pen.text(presentation.text, pen.box(top / 2 + 0.01, top - 0.03, 0.9), MESSAGE)))
        (submit,) = self._add_row(self._options(), self._bottom(), FACE)
        form = FormWidget(pen, presentation.widgets.fields, pen.box((top + 0.84) / 2, 0.84 - top, 0.8), submit.box)
        scene.form, submit.is_ready = form, form.is_complete
        scene.widgets.append(form)
        scene.hint_box = pen.box(0.875, 0.06, 0.8)

    def _add_question(self) -> None:
        presentation, pen, scene = self.presentation, self.pen, self.scene
        has_page = bool(presentation.widgets.sliders) and self.is_in_turn and not self.stay
        scene.waits = self.is_quiet or (has_page and bool(self.pictures))
        band = BUTTON_BAND if self.is_in_turn and not has_page else TEXT_BAND
        scene.hint_box = pen.box(band / 2, 0.7 * band if presentation.switching else band, 0.8)
        has_words = self.layout.settings.show_question or not self.pictures
        scene.question = pen.text(presentation.text if has_words else "", scene.hint_box, QUESTION)
        if presentation.switching:
            duration_s = max(item.duration_s or 0 for item in presentation.items if item.role != "context")
            box = pen.box(0.225 if self.pictures and not has_page else 0.865, 0.016, 0.7)
            scene.timeline = Timeline(pen, box, duration_s, presentation.loop_label)
            scene.widgets.append(scene.timeline)
        if presentation.widgets.sliders:
            centres = self._add_sliders(has_page)
        else:
            centres = self._add_item_buttons() if self.is_in_turn else self._add_targets()
        scene.answers.keys = keys(presentation, centres)
        self._add_other_buttons(has_words)
        if self.pictures:
            self._add_guides()

    def _add_targets(self) -> list[Point]:
        """Let a click choose each of the pictures that stand side by side."""
        presentation, centres = self.presentation, self.layout.centres(self.presentation.slots)
        width, height = (max(side, 0.1 * self.pen.height) for side in self.layout.largest_px)
        for item in presentation.items:
            if item.role == "candidate" and presentation.widgets.chooses_items:
                box = Rectangle.around(centres[item.position], (width, height))
                self.scene.answers.targets.append((box, Meaning("choose", item.position)))
                if self.is_quiet and not self.stay:  # the places have gone, so something must show where to click
                    number = self.pen.text(str(item.position + 1), box, QUESTION, self.pen.faint)
                    self.scene.widgets.append(Still(self.pen.outline(box, self.pen.faint) + number))
        return [centres[position] for position in range(presentation.slots)]

    def _add_item_buttons(self) -> list[Point]:
        """Give each interval a button that grows meanwhile. A reference's stands on the left if it comes first."""
        presentation, pen = self.presentation, self.pen
        candidates = [item for item in presentation.items if item.role == "candidate"]
        count = max([presentation.slots, *(item.position + 1 for item in candidates)])
        plays, chooses = buttons_play(presentation), presentation.widgets.chooses_items
        if self.pictures and not (plays or chooses) and (self.is_quiet or count + len(self.references) < 2):
            return []  # they would say nothing
        area = pen.box(0.42, 0.36, 0.9) if presentation.switching else pen.box(0.5, 1 - 2 * BUTTON_BAND, 0.9)
        if self.pictures:
            area = pen.box(1 - (BUTTON_BAND + TEXT_BAND) / 2, BUTTON_BAND - TEXT_BAND, 0.9)
        has_play_buttons = bool(presentation.play_label) and not plays
        centres, side = squares(pen, len(self.references) + count, area, 0.45 if has_play_buttons else 0)
        first = [item.position for item in takewhile(lambda item: item.role != "candidate", self.labelled)]
        order = [*first, *range(count), *(item.position for item in self.references if item.position not in first)]
        for item in self.labelled:
            x, y = centres[order.index(item.position)]
            self._add_item_button(item, (x, y), side)
            if has_play_buttons:
                box = Rectangle.around((x, y + (GROWTH / 2 + 0.25) * side), (side, 0.36 * side))
                self._add(Button(pen, box, presentation.play_label, Meaning("play", item.position), SMALL_FACE))
        return centres[len(first) : len(first) + count]

    def _add_item_button(self, item: Item, centre: Point, side: float, width: float = 0) -> None:
        presentation, position, meaning, label = self.presentation, item.position, None, item.label
        if buttons_play(presentation):
            meaning, label = Meaning("play", position), label if presentation.widgets.sliders else f"▸ {label}"
        elif item.role == "candidate" and presentation.widgets.chooses_items:
            meaning = Meaning("choose", position)
        box, grown = (Rectangle.around(centre, (scale * (width or side), scale * side)) for scale in (1, GROWTH))
        self._add(Button(self.pen, box, label, meaning, lit_box=grown, is_lit=self._is_playing(position)))

    def _is_playing(self, position: int) -> Callable[[Instant], bool]:
        timeline = self.scene.timeline
        return lambda instant: timeline.playing == position if timeline else position in instant.active

    def _add_sliders(self, has_page: bool) -> list[Point]:
        presentation, pen, scene = self.presentation, self.pen, self.scene
        sliders = sorted(presentation.widgets.sliders, key=lambda slider: slider.position)
        if has_page:
            page = ratings.upright(pen, sliders, len(self.references))
        elif self.is_in_turn:
            page = ratings.under_a_picture(pen, sliders, len(self.references))
        else:
            page = ratings.under_each(pen, sliders, self.places, self.layout)
        scene.sliders = Sliders(pen, page.rails, dict(presentation.entries), scene.timeline)
        scene.widgets += [scene.sliders, Still(page.labels)]
        items = {item.position: item for item in presentation.items}
        rated = [items[slider.position] for slider in sliders]
        for item, box in zip((*self.references, *rated), page.buttons, strict=False):
            self._add_item_button(item, box.centre, box.size[1], box.size[0])
        return [rail.box.centre for rail in page.rails]

    def _add_other_buttons(self, has_words: bool) -> None:
        presentation, pen, scene = self.presentation, self.pen, self.scene
        options, tools = self._options(), self._tools(has_words)
        is_taken = self.pictures and (not self.is_in_turn or any(isinstance(each, Button) for each in scene.widgets))
        if not (is_taken or scene.sliders) and presentation.expects == "choice":  # there is room for larger ones
            self._add_row(options, pen.box(0.71 if presentation.switching else 0.83, 0.12, 0.96), FACE)
            options = []
        footer = pen.box(1 - TEXT_BAND / 2, 0.7 * TEXT_BAND, 0.8)
        scene.widgets.append(Still(pen.text("" if options or tools else presentation.footer, footer, FOOTER)))
        for button in self._add_row(tools + options, self._bottom(), SMALL_FACE):
            if button.meaning == REPLAY and presentation.toggles:
                button.is_lit = lambda instant: scene.viewer.is_toggled
                scene.answers.keys |= dict.fromkeys(("SPACE", "R"), REPLAY)
            elif button.meaning not in (REPLAY, SILENCE):
                button.face = FACE
            if button.meaning == PROCEED and scene.sliders:
                button.is_ready = scene.sliders.are_set
            if (self.stay or not scene.waits) and any(button.box.overlap(place) for place in self.places.values()):
                raise UserError("The buttons would cover a picture. Take show_question = false out of [picture].")

    def _options(self) -> list[Entry]:
        presentation, widgets = self.presentation, self.presentation.widgets
        printed = printed_keys(widgets.options)
        options = [(o.label, Meaning("choose", o.position), printed.get(o.position, "")) for o in widgets.options]
        if not (presentation.switching and widgets.chooses_items):
            return options
        candidates = sorted((i for i in presentation.items if i.role == "candidate"), key=lambda item: item.position)
        chosen = [(f"✓ {i.label}", Meaning("choose", i.position), f"{i.position + 1}") for i in candidates]
        return [chosen[0], *options, *chosen[1:]]

    def _tools(self, has_words: bool) -> list[Entry]:
        presentation = self.presentation
        replay_label = self.references[0].label if presentation.toggles else presentation.replay_label
        tools = [(replay_label, REPLAY), (presentation.stop_label, SILENCE)] if has_words else []
        return [(label, meaning, "") for label, meaning in tools if label]

    def _add_guides(self) -> None:
        layout, pen, scene = self.layout, self.pen, self.scene
        if self.is_quiet:
            scene.guides.append(IntervalMarks(pen, self.places))
        if not self.is_in_turn:
            for item in (item for item in self.references if item.position in self.places):
                room = layout.strip_under(self.places[item.position])
                scene.widgets.append(Still(pen.text(item.label, room, FOOTER)))
        if fixation_deg := layout.settings.fixation_deg:
            side, middle = max(2, round(fixation_deg * layout.view.px_per_deg)), layout.view.box.centre
            target = next((place for place in self.places.values() if place.holds(middle)), None)
            # The box of a Gabor on a ring may reach the centre, but with nothing that a dot could hide.
            is_covered = self.is_quiet and target and target.grown(-min(target.size) // 4).holds(middle)
            dots = fixation_marks(pen, target, side) if target and is_covered else pen.dot(middle, side, pen.ink)
            scene.guides.append(Still(dots))

    def _add_feedback(self) -> None:
        """It keeps clear of where the next picture will be, which it would mask."""
        pen, middle = self.pen, 0.25 if self.presentation.items else 0.5
        if self.places:
            lowest = max(place.bottom for place in self.places.values()) / pen.height
            middle = min(lowest + 0.06, 0.95 if self.scene.waits else 0.72 if self.is_in_turn else 0.86)
        words = pen.text(self.presentation.feedback, pen.box(middle, 0.07, 0.8), MESSAGE)
        self.scene.guides.append(Still(words, lambda instant: not instant.has_started))

    def _bottom(self) -> Rectangle:
        has_keys = printed_keys(self.presentation.widgets.options) and self.pictures
        return self.pen.box(0.945, 0.085, 0.98) if has_keys else self.pen.box(0.95, 0.07, 0.98)

    def _add_row(self, entries: list[Entry], area: Rectangle, face: float) -> list[Button]:
        return [self._add(button) for button in in_a_row(self.pen, area, entries, face)]

    def _add(self, button: Button) -> Button:
        self.scene.widgets.append(button)
        if button.meaning:
            self.scene.answers.targets.append((button.lit_box or button.box, button.meaning))
        return button
