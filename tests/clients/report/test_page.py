import io
import random
import re
import warnings
from itertools import pairwise

import pypdfium2
import pytest
from matplotlib.figure import Figure

from psyrig.clients.report.drawings import short_names
from psyrig.clients.report.figures import scales_figure
from psyrig.clients.report.page import Chart, Flag, PageTable, Section, save_figures, write_page
from psyrig.clients.report.style import mark, new_figure, save, styled
from psyrig.scaling import fit
from support.analysis import counts

NAMES = ["<script>alert(1)</script>", r"$\nonsense{$", "日本語"]


@styled
def drawn():
    figure = new_figure()
    axes = figure.subplots()
    axes.barh(NAMES, [1, 10, 100])
    axes.set(xscale="log", title=NAMES[1])
    return figure


def test_users_text_stays_text_everywhere_on_a_page(tmp_path):
    evil = NAMES[0]
    parts = [
        evil,
        Flag(evil),
        PageTable([evil], [[evil]], evil),
        Chart(drawn(), evil),
        Section(evil, [evil], folded=True),
    ]
    with warnings.catch_warnings(action="error"):
        write_page(tmp_path / "page.html", evil, [Section(evil, parts)], subtitle=evil, marks=["simulated"])
    html = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<script" not in html
    assert {*NAMES[1:], "100"} <= set(re.findall(r">([^<>]+)</text>", html))
    assert '<div class="marks">simulated</div>' in html
    assert not re.search(r'(src|href)="(?!#|data:)', html)


def test_a_command_is_set_as_code(tmp_path):
    write_page(tmp_path / "page.html", "", [Section("", ["Run `psyrig check <a>`, not `b`."])])
    assert "<p>Run <code>psyrig check &lt;a&gt;</code>, not `b`.</p>" in (tmp_path / "page.html").read_text("utf-8")


def test_such_a_figure_keeps_every_letter_as_pdf():
    content = io.BytesIO()
    assert save(drawn(), content, "pdf")
    (sheet,) = pypdfium2.PdfDocument(content.getvalue())
    text, ink = sheet.get_textpage(), sheet.render(scale=4).to_numpy()[::-1, :, 0] < 128
    first = text.get_text_range().index("日本語")
    boxes = [[round(4 * side) for side in text.get_charbox(first + index)] for index in range(3)]
    middles = [ink[bottom:top, left:right][6:-6, 6:-6] for left, bottom, right, top in boxes]
    assert len({round(middle.mean(), 2) for middle in middles} - {0}) == 3  # neither blank, nor three equal boxes


@pytest.mark.parametrize("width_in", [1.5, 7])
def test_logarithmic_ticks_never_collide_and_are_never_too_few(width_in):
    draw, figure = random.Random(0), styled(Figure)(figsize=(width_in, 1))
    (axes := styled(figure.subplots)()).set_xscale("log")
    save(figure, io.BytesIO(), "png")
    for _ in range(40):
        axes.set_xlim(low := 10 ** draw.uniform(-5, 1), high := low * 10 ** (10 ** draw.uniform(-1.7, 0.7)))
        boxes = [each.get_window_extent() for each in axes.get_xticklabels() if low <= each.get_position()[0] <= high]
        assert len(boxes) >= (2 if width_in > 2 else 1) and all(a.x1 + 2 < b.x0 for a, b in pairwise(boxes))


def test_a_legend_has_its_title_and_the_mark_keeps_clear_of_it():
    scales = {name: fit(counts("A>B:3 B>A:1")) for name in ("jazz", "pop")}
    save(figure := mark(scales_figure(scales, "excerpt"), ["simulated"]), io.BytesIO(), "png")
    ((legend,), (marked,)) = figure.legends, figure.texts
    assert legend.get_title().get_text() == "excerpt" and marked.get_text() == "SIMULATED"
    assert not legend.get_window_extent().overlaps(marked.get_window_extent())


def test_a_wide_table_is_not_parted_between_a_value_and_its_interval():
    table = PageTable(["Name", *["Value", "2.5%", "97.5%"] * 9], [["x", *["-100.25"] * 27]])
    assert [(piece.columns[:2], piece.columns[-1]) for piece in table.pieces] == [(["Name", "Value"], "97.5%")] * 3


def test_long_names_stay_distinct():
    assert short_names(f"Beethoven_{kind}_48kHz_24bit" for kind in ("mono", "wide_stereo")) == [
        "…mono…",
        "…wide_stereo…",
    ]
    assert len(set(short_names(["x", *(f"Beethovenstrasse{n}Blumenstrauss" for n in range(9))]))) == 10


def test_a_second_run_leaves_no_old_figure_but_an_edited_one(tmp_path):
    save_figures([Section("", [Chart(new_figure(), name=name) for name in "abc"])], tmp_path, "svg", [])
    (tmp_path / "03-c.svg").write_text((tmp_path / "03-c.svg").read_text("utf-8") + "mine", "utf-8")
    save_figures([Section("", [Chart(new_figure(), name="new")])], tmp_path, "svg", [])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["01-new.svg", "03-c.svg"]


def test_a_letter_that_no_font_has_is_told(tmp_path):
    for title, shows in (("Søren θ", True), ("\U0010fffd", False)):
        (figure := styled(new_figure)()).suptitle(title)
        assert save(figure, tmp_path / "figure.pdf", "pdf") == shows
