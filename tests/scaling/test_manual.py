import pytest

from support.manual import run_example


def test_the_python_example_of_ratings():
    assert run_example("fit_ratings(")["fit"].scale.to_dict() == {"aac": 62, "opus": 74}


def test_the_python_example_of_the_manual():
    names = run_example("scaling.bootstrap(")
    assert names["fit"].theta.value == pytest.approx(2)
    assert names["fit"].scale.to_dict() == pytest.approx({"mono": 1 / 7, "stereo": 2 / 7, "wide": 4 / 7})
