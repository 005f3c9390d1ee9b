"""The person who calibrates, at the terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from ...study.errors import UserError
from ...study.tables import number


@dataclass(frozen=True)
class Terminal:
    yes: bool  # to every question

    def say(self, text: str) -> None:
        print(text, flush=True)

    def confirm(self, question: str) -> bool:
        return self.yes or typer.confirm(question, default=None)

    def require(self, question: str) -> None:
        """Go on only after a yes."""
        if not self.confirm(question):
            raise UserError("Nothing was measured.")

    def read_db(self, question: str) -> float:
        return self._read(question, 0, 140)

    def read_volts(self, question: str) -> float:
        return self._read(question, 0.0001, 20)

    def _read(self, question: str, low: float, high: float) -> float:
        while True:
            try:
                if low <= (reading := number(typer.prompt(question))) <= high:
                    return reading
                self.say(f"A reading lies between {low:g} and {high:g}.")
            except UserError as error:
                self.say(str(error))


@contextmanager
def progress_bar(hidden: bool = False) -> Iterator[Callable[[str, int, int], None]]:
    """Show a bar, and yield a function that takes the step, how much of it is done, and its size."""
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, transient=True, disable=hidden or not sys.stdout.isatty()) as bar:
        task = bar.add_task("Starting")
        yield lambda step, done, total: bar.update(task, description=step, completed=done, total=total)
