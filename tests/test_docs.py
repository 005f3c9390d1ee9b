"""The manual's files load, its commands exist, its examples run, and its generated parts are up to date."""

import re
import runpy
import shlex
import tomllib

import pytest
import typer.main

from psyrig.clients.cli import application
from psyrig.controller.procedures import procedure_of
from psyrig.study import plugins
from psyrig.study.errors import Findings
from psyrig.study.rig import read_rig
from psyrig.study.study import Study
from psyrig.study.toml import read_toml
from support.manual import PAGES, ROOT, blocks, run_example, text
from support.sessions import psyrig


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_every_toml_example_loads(tmp_path, page):
    for block in blocks(page, "toml"):
        if block.startswith("# pyproject.toml"):
            continue
        (path := tmp_path / "example.toml").write_text(block, encoding="utf-8")
        findings = Findings()
        if not tomllib.loads(block).keys() <= Study.model_fields.keys():
            read_rig(path, findings)
        elif (study := read_toml(path, Study, findings)) and study.procedure_name in plugins.names("procedures"):
            procedure_of(study).settings_of(study)
        assert findings.problems == [], block


def test_every_command_and_option_exists():
    root, manual = typer.main.get_command(application()), "\n".join(map(text, PAGES))
    in_blocks = "".join(block for page in PAGES for block in blocks(page, "sh"))
    for line in re.findall(r"(?m)^psyrig ([^#\n]*)", in_blocks) + re.findall(r"`psyrig ([a-z][^`]*)`", manual):
        command, words = root, line.split()
        while hasattr(command, "commands") and words:
            command = command.commands[words.pop(0)]
        known = {name for parameter in command.params for name in [*parameter.opts, *parameter.secondary_opts]}
        assert set(re.findall(r"--[a-z-]+", line)) <= known | {"--help"}, line
    options = set(re.findall(r"--[a-z-]+", text("docs/reference/commands.md")))
    assert set(re.findall(r"`(--[a-z-]+)", manual)) <= options


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", text(page)):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.is_file() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"({page})" not in text("README.md")] == []


def test_the_reference_and_the_gallery_follow_the_source():
    script = runpy.run_path(ROOT / "docs" / "make_reference.py")
    asked = {word for page in PAGES for part in script["PART"].findall(text(page)) for word in part.split()}
    assert script["names"]() - asked == set(), "name these in a page's comment"
    stale = [page for page in PAGES if script["rewritten"](ROOT / page) != text(page)]
    assert stale == [], "run `python docs/make_reference.py`"


def test_the_tutorial_runs_as_far_as_it_needs_no_hardware(tmp_path):
    study, _ = blocks("docs/tutorial.md", "toml")
    for line in "".join(blocks("docs/tutorial.md", "sh")).splitlines():
        if "rig.toml" not in line:
            psyrig(*shlex.split(line)[1:], cwd=tmp_path)
        if line == "psyrig new listening width":
            (tmp_path / "width" / "study.toml").write_text(study)
    assert "wider" in (tmp_path / "width" / "report.html").read_text(encoding="utf-8")
    assert len((tmp_path / "width" / "responses.csv").read_text(encoding="utf-8").splitlines()) == 1 + 2 * 20


def test_the_own_functions_run_and_their_trials_are_made_again(tmp_path, monkeypatch):
    page = "docs/how-to/own-stimuli.md"
    (tmp_path / "mine.py").write_text(*blocks(page, "python"))
    for name, study in zip(("study", "pictures"), blocks(page, "toml"), strict=True):
        (tmp_path / f"{name}.toml").write_text(f"{study}adaptive.responses = 2")
    psyrig("check", "pictures.toml", cwd=tmp_path)
    psyrig("run", "study.toml", "--rig", "virtual", "--simulate", "--participant", "P01", cwd=tmp_path)
    monkeypatch.chdir(tmp_path)
    names = run_example("regenerate(")
    assert len(names["samples"]) == 0.3 * names["rate_hz"]


def test_the_example_of_a_track_finds_its_threshold():
    assert run_example("track.next_level()")["track"].estimate().value == pytest.approx(-20, abs=3)
