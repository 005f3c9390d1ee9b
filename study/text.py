"""The study's `[text]` table: every string that a participant reads."""

import re
from string import ascii_uppercase

from pydantic import Field

from .model import Model

# The messages that stand before a block's questions, and what each text may hold in braces.
MESSAGES = ("instructions", "practice", "practice_over", "block", "familiarise", "rest", "resume")
IN_QUESTIONS = ("attribute", "group")
IN_MESSAGES = ("question", *IN_QUESTIONS, "block", "blocks", "how", "percent")
PLACEHOLDERS = {**dict.fromkeys(MESSAGES, IN_MESSAGES), "button_test": ("button", "buttons")}
HOW_TO_RATE = "Set each slider with the mouse or the arrow keys, then press Enter."
PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Text(Model):
    instructions: str = "You will be asked to compare.\n\n{question}\n\n{how}\n\nThere are no wrong answers."
    """At the start."""
    practice: str = "First some practice.\n\n{question}"
    """Before the practice."""
    practice_over: str = "The practice is over.\n\n{question}"
    """After the practice."""
    block: str = "Part {block} of {blocks}\n\n{question}"
    """Before each block, if there are several."""
    familiarise: str = "These are the sounds of the next part.\nListen to them as often as you like."
    """With the play buttons before a group."""
    rest: str = "Take a short break.\n\nYou have done about {percent}%."
    """In a break."""
    resume: str = "The session goes on where it left off.\n\n{question}"
    """When a session is resumed within a block."""
    button_test: str = "Button test: press button {button} of {buttons}, counted from the left."
    """In the button test. It may hold `{button}` and `{buttons}`."""
    proceed: str = "Press a button to go on."
    """At the foot of a message."""
    paused: str = "Paused. Please wait."
    """In a pause."""
    stopped: str = "That is all for now. Thank you."
    """At the end of a sitting."""
    end: str = "That was the last question. Thank you."
    """At the end."""
    labels: list[str] = Field(default_factory=lambda: list(ascii_uppercase), min_length=2)
    """On the button of each interval. Default: A, B, C and so on."""
    play: str = "Play"
    """On a play button."""
    replay: str = "Play again"
    """On the replay button."""
    tie: str = "No preference"
    """On the button for a tie."""
    grades: tuple[str, str, str] = ("slightly better", "better", "much better")
    """On the buttons for the grades 1, 2 and 3."""
    reference: str = "Reference"
    """On the reference."""
    submit: str = "Next"
    """On the button that ends a page."""
    correct: str = "Correct"
    """Feedback."""
    wrong: str = "Wrong"
    """Feedback."""
    too_slow: str = "Too slow"
    """After the time limit."""
    stop: str = "Stop"
    """On the button that stops a sound."""
    loop: str = "Loop"
    """On the loop's bar."""
    too_early: str = "Too early. Please answer again."
    """After a press that came too early."""
    unheard: str = "Please listen to each one first."
    """If a sound has not been heard."""
    unseen: str = "Please look at the reference first."
    """If the reference has not been seen."""
    incomplete: str = "Please complete the page first."
    """If a slider or field is missing."""

    def strings(self) -> dict[str, str]:
        return self.model_dump(exclude={"labels", "grades"})


def how_to_answer(*, n_buttons: int, n_positions: int, in_turn: bool, switching: bool, has_box: bool) -> str:
    """Return what `{how}` stands for."""
    if switching:
        return "Click a letter, or type it, to listen. Switch as often as you like.\nThen click your answer."
    if has_box:
        answer = "press the button for your choice on the response box"
    elif n_buttons == 2:
        answer = "click your choice, or press the left or the right arrow key"
    elif in_turn or n_buttons > n_positions + 1:  # a tie's one button leaves the pictures to be clicked
        answer = "click a button, or type the letter or number on it"
    else:
        answer = "click your choice"
    return f"Wait until the buttons on the screen light up.\nThen {answer}." if in_turn else f"To answer, {answer}."


def fill(template: str, **values: object) -> str:
    """Replace each known `{name}`. Other braces are the user's text, and stay."""
    return PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), template)
