"""Reports as Chromium prints them, read back from the PDF."""

import re

import numpy as np
import pandas as pd
import pypdfium2
import pytest

from psyrig.clients.report.page import PageTable, Section, write_page
from support.analysis import command
from support.browser import chromium

MARGIN_PT = 36


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def squeezed(text):
    """Text may wrap anywhere, and PDFium gives a hyphen at a line's end a code of its own."""
    return re.sub(r"\s", "", text).replace("\x02", "-").replace("\ufffe", "-")


def printed(browser, path):
    """Each sheet's text. Every cell must be on them, within the margins, and no heading may end a sheet."""
    with browser.new_page() as page:
        page.set_content(path.read_text("utf-8"))
        rows, headings = (page.locator(each).all_text_contents() for each in ("tr", "h1, h2, h3, h4, summary"))
        sheets = []
        for sheet in pypdfium2.PdfDocument(page.pdf(format="A4")):
            (width, height), text = sheet.get_size(), sheet.get_textpage()
            sheets.append(text.get_text_bounded(MARGIN_PT, MARGIN_PT, width - MARGIN_PT, height - MARGIN_PT))
    whole = squeezed("".join(sheets))
    assert [row for row in rows if squeezed(row) not in whole] == []
    assert not {sheet.splitlines()[-1].strip() for sheet in sheets} & {*headings}
    return sheets


def choices(n_stimuli, n_pairs):
    random = np.random.default_rng(0)
    names = np.array([f"{number:03}_Beethoven_symphony_7_48kHz_24bit" for number in range(n_stimuli)])
    first = random.integers(n_stimuli, size=n_pairs)
    second = (first + random.integers(1, n_stimuli, size=n_pairs)) % n_stimuli
    chosen = np.where(second - first > random.logistic(0, n_stimuli, n_pairs), second, first)
    return pd.DataFrame({"first": names[first], "second": names[second], "chosen": names[chosen]})


@pytest.mark.parametrize("n_stimuli", [60, 200])
def test_every_stimulus_is_printed_with_its_value_and_a_tall_figure_leaves_no_sheet_empty(tmp_path, browser, n_stimuli):
    (table := choices(n_stimuli, 20 * n_stimuli)).assign(simulated=True).to_csv(tmp_path / "table.csv")
    command("report", tmp_path / "table.csv")
    sheets = printed(browser, tmp_path / "table-report.html")
    assert {*re.findall(r"(\S+_24bit) 0\.\d+", "".join(sheets))} == {*table["first"]}
    assert "Scale value" in sheets[0] and sum("SIMULATED" in sheet for sheet in sheets) == 1  # the rest in margins


def test_a_fold_is_closed_on_the_screen_and_its_wide_tables_are_whole_on_paper(tmp_path, browser):
    numbers = [[f"-{n}.84" for n in range(40)], [f"{n}.84 [-10.25, 100.50]" for n in range(40)]]
    tables = [PageTable(["Stimulus", *(f"P{n}" for n in range(40))], [["1" + "x" * 90, *own]]) for own in numbers]
    folds = [Section(f"fold {n}", ["Some words.", tables[n % 2]], folded=True) for n in range(9)]
    write_page(path := tmp_path / "page.html", "title", [Section("top", folds)])
    with browser.new_page(viewport={"width": 390, "height": 900}) as page:
        page.set_content(path.read_text("utf-8"))
        assert "39.84" not in page.inner_text("body")
        page.click("summary")
        assert "39.84" in page.inner_text("body") and page.evaluate("document.documentElement.scrollWidth") == 390
    assert len(printed(browser, path)) > 2
