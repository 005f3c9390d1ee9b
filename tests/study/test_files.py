import pytest
from hypothesis import given
from hypothesis import strategies as st

from psyrig.study.errors import UserError
from psyrig.study.files import read_text


@given(st.text(st.characters(codec="utf-8")), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_unicode_text_comes_back_as_it_was(tmp_path_factory, text, encoding):
    (path := tmp_path_factory.getbasetemp() / "table.csv").write_bytes(f"name\n{text}".encode(encoding))
    assert read_text(path, 10_000) == f"name\n{text}"


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Søren", "cp1252"), ("Søren", "mac-roman"), ("Dvořák", "cp1250"), ("Звук", "cp1251"), ("日本語", "cp932")],
)
def test_a_code_page_is_never_guessed(tmp_path, name, encoding):
    (tmp_path / "table.csv").write_bytes(f"name\nplain\n{name}\n".encode(encoding))
    with pytest.raises(UserError, match=r"table\.csv, line 3: this is not UTF-8.*Save it again"):
        read_text(tmp_path / "table.csv", 100)
