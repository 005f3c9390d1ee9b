import numpy as np
import pytest
from scipy.optimize import minimize

from psyrig.controller.samplers import create
from psyrig.scaling import fit
from psyrig.scaling.acm import _logistics, count_wins, fit_acm
from psyrig.scaling.contrast_response import fit_contrast_response
from support.observers import Observer


def test_summed_thresholds_over_different_stimuli_get_a_note():
    rows = [("P1", "b", "a"), ("P2", "b", "a"), ("P2", "c", "b")] * 5
    notes = fit([dict(zip(["participant", "winner", "loser"], row, strict=True)) for row in rows], "acm-jnd").notes
    assert any("do not average well" in note for note in notes)


def test_acm_logistics_are_the_likeliest():
    observer = Observer(20, seed=2, noise=0.25)
    wins = count_wins(20, observer.answer(create("random", 20, 5, 2), 200).responses)
    rank = observer.truth.argsort().argsort() + 1.0
    for i, found in enumerate(np.transpose(_logistics(wins, rank))):

        def cost(x, i=i):
            margins = np.concatenate([x[0] - rank, rank - x[0], [x[0], 21 - x[0]]])
            return np.concatenate([wins[i], wins[:, i], [1, 1]]) @ np.logaddexp(0, -x[1] * margins)

        assert cost(found) < minimize(cost, found, bounds=[(0, 21), (0, 1)]).fun + 0.05


def test_acm_sorts_the_matrix_and_sums_the_thresholds():
    fit = fit_acm(4, [([0, 1, 2, 3], 2), ([0, 1, 3], 0), ([1, 3], 3)] * 3)
    assert list(fit.order) == [1, 3, 0, 2] and fit.jnd_scale == pytest.approx([2 / 3, 0, 1, 1 / 3])
    assert fit.fitted + fit.fitted.T == pytest.approx(1) and fit.rates[2, 0] == 1 and np.isnan(fit.rates[0, 0])


def test_the_papers_contrast_response_is_recovered():
    c = 0.5 * 10 ** (-0.1 * np.arange(20))
    fit = fit_contrast_response(c, 1.08 * c**1.97 / (0.014**1.9 + c**1.9) - 0.7)
    assert [fit.A, fit.z, fit.p, fit.q, fit.offset] == pytest.approx([1.08, 0.014, 1.97, 1.9, -0.7], rel=1e-3)
    with pytest.raises(ValueError, match="6 different contrasts"):
        fit_contrast_response(c[:5], c[:5])
