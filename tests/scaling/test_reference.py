"""Published data through the command line, against R's eba and the 2006 paper."""

import json

import numpy as np
import pytest

from support.analysis import REFERENCE, command, fitted, needs_reference, refusal

pytestmark = needs_reference

EXPECTED = {path.parent: json.loads(path.read_text()) for path in sorted(REFERENCE.glob("*/expected.json"))}
# Keys that describe R's own run, or the request.
NOT_RESULTS = {"aspects", "scale_se_r_eba", "theta_se_r_eba", "order_test_G2_r_eba", "r_default_start"}
NOT_RESULTS |= {"r_default_max_scale_error", "name", "file", "column", "groups", "stimuli"}
LOOSER = {"G2", "pearson_X2", "loglik", "loglik_kernel", "aic", "chi2", "chi2_uncorrected"}


def cases(key):
    return [
        pytest.param(folder, case, id=f"{folder.name}/{case['name']}")
        for folder, expected in EXPECTED.items()
        for case in expected.get(key, [])
    ]


def assert_matches(found, expected, stimuli=None):
    for key in expected.keys() - NOT_RESULTS:
        value, wanted = found[key], expected[key]
        if key in ("scale", "scale_se"):
            value = [value[found["stimuli"].index(name)] for name in stimuli]
        if isinstance(wanted, dict):
            assert_matches(value, wanted)
        elif key == "p":
            assert value == pytest.approx(wanted, rel=1e-4, abs=1e-300)
        else:
            assert value == pytest.approx(wanted, abs=1e-4 if key in LOOSER else 1e-6), key


def model_options(aspects, folder, with_own=True):
    if not aspects:
        return ["--model", "btl"]
    rows = [f"{name},{aspect}" for name, own in aspects.items() for aspect in own[not with_own :]]
    (folder / "aspects.csv").write_text("\n".join(["stimulus,aspect", *rows]))
    return ["--model", "eba", "--aspects", folder / "aspects.csv"]


@pytest.mark.parametrize(("folder", "analysis"), cases("analyses"))
def test_every_analysis(folder, analysis, tmp_path):
    where = [f"--where={column}={value}" for column, value in (analysis["where"] or {}).items()]
    table, stimuli = [folder / analysis["file"], *where], analysis["stimuli"]
    for expected in analysis["fits"].values():
        order = ["--order-effect"] * ("theta" in expected)
        (found,) = fitted(*table, *model_options(expected["aspects"], tmp_path), *order)["fits"]
        assert_matches(found, expected | {key: analysis[key] for key in ("transitivity", "kendall_u")}, stimuli)
        if expected["aspects"]:
            (found,) = fitted(*table, *model_options(expected["aspects"], tmp_path, with_own=False), *order)["fits"]
            assert_matches(found, {key: expected[key] for key in ("scale", "G2", "df")}, stimuli)
    (found,) = fitted(*table, "--model", "thurstone", "--reference", stimuli[0])["fits"]
    assert_matches(found, analysis["thurstone"], stimuli)


@pytest.mark.parametrize(("folder", "expected"), cases("group_tests"))
def test_every_group_test(folder, expected, tmp_path):
    where = [f"--where=group={group}" for group in expected["groups"]]
    result = fitted(folder / expected["file"], *where, "--by", "group", *model_options(expected["aspects"], tmp_path))
    (found,) = result["group_tests"]
    assert_matches(found, {key: value for key, value in expected.items() if key != "model"})


def test_the_preference_rows_of_table_2_come_out_to_every_printed_digit():
    lines = command("fit", REFERENCE / "soundquality/preference.csv", "--stepwise").splitlines()
    rows = {cells[0]: " ".join(cells[2:6] + cells[8:]) for cells in map(str.split, lines[1:5])}
    assert rows == {
        "Beethoven": "59.80 48 0.118 1.55 1.38 1.72",
        "Rachmaninov": "82.44 48 0.001 1.86 1.66 2.06",
        "SteelyDan": "48.76 48 0.442 1.41 1.27 1.56",
        "Sting": "67.40 48 0.034 1.26 1.14 1.38",
    }


def test_the_procedure_moves_to_the_papers_two_structures(tmp_path):
    analyses = [a for a in EXPECTED[REFERENCE / "soundquality"]["analyses"] if "eba" in a["fits"]]
    rows = [
        f"{a['where']['attribute']},{name},{aspect}"
        for a in analyses
        for name, own in a["fits"]["eba"]["aspects"].items()
        for aspect in own
    ]
    (tmp_path / "aspects.csv").write_text("\n".join(["attribute,stimulus,aspect", *rows]))
    fits = fitted(REFERENCE / "soundquality/attributes.csv", "--stepwise", "--aspects", tmp_path / "aspects.csv")[
        "fits"
    ]
    moved = {"/".join(fit["group"].values()): fit["G2"] for fit in fits if fit["model"] == "eba"}
    assert len(fits) == 32
    assert moved == pytest.approx({a["name"]: a["fits"]["eba"]["G2"] for a in analyses}, abs=1e-4)


def test_the_attributes_have_no_order():
    assert "have none" in refusal("fit", REFERENCE / "soundquality/attributes.csv", "--order-effect")


def test_the_leading_errors_agree_with_a_bootstrap_over_listeners():
    options = ["--where", "excerpt=Rachmaninov", "--order-effect", "--bootstrap", 1000]
    (fit,) = fitted(REFERENCE / "soundquality/preference.csv", *options)["fits"]
    resampled = fit["bootstrap"]
    assert (resampled["over"], resampled["unconverged"]) == ("participants", 0)
    assert fit["theta_log_se"] == pytest.approx(resampled["se"][-1] / fit["theta"], rel=0.1)
    assert fit["theta_log_se"] > 1.7 * fit["theta_se"] / fit["theta"]
    assert np.allclose(fit["scale_se_participants"], resampled["se"][:-1], rtol=0.15)
