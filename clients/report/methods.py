"""The sentences of the report's methods on how choices were analysed."""

from collections.abc import Sequence

from ...scaling.bayes_fit import BayesFit
from ...scaling.groups import Fits
from ...scaling.likelihood.graded_fit import GradedFit
from ...scaling.likelihood.lack_of_fit import SIMULATED_TABLES
from ...scaling.people.permutation import DRAWS, ParticipantTest
from ...scaling.text import counted, listed


def choice_methods(fits: Fits, is_stepwise: bool) -> list[str]:
    sentences = [f"The model was: {'; '.join(dict.fromkeys(scale.title for scale in fits))}."]
    if is_stepwise:
        n_used = sum(fit.model.aspects is not None for fit in fits.likelihood_fits)
        sentences.append(
            "Aspects were used where Bradley-Terry-Luce was rejected at the 5% level, which was in "
            f"{n_used} of {counted(len(fits), 'block')}."
        )
    if any(not fit.model.penalised for fit in fits.likelihood_fits):
        source = " (Wickelmaier & Choisel, 2006)" if any(fit.theta for fit in fits.likelihood_fits) else ""
        sentences.append(f"Parameters were estimated by maximum likelihood{source}.")
    if any(fit.model.penalised for fit in fits.likelihood_fits):
        sentences.append("Where the likelihood had no finite maximum, a penalty kept the values finite.")
    graded = [fit for fit in fits if isinstance(fit, GradedFit)]
    if any(fit.is_ratio for fit in graded):
        sentences.append("Ties followed Davidson (1970), and an order effect with them Davidson & Beaver (1977).")
    if any(not fit.is_ratio for fit in graded):
        sentences.append("Answers followed a cumulative probit model with symmetric thresholds (Agresti, 1992).")
    if any(fit.is_sparse and fit.goodness.p is not None for fit in fits.likelihood_fits):
        sentences.append(
            f"Where cells were sparse, the p of the lack of fit came from {SIMULATED_TABLES} simulated tables."
        )
    if any(fit.influence is not None for fit in fits.likelihood_fits):
        sentences.append("Intervals use a sandwich variance over participants and Student's t.")
    return [*sentences, *_bayesian([scale for scale in fits if isinstance(scale, BayesFit)]), *_participants(fits)]


def _bayesian(fits: Sequence[BayesFit]) -> list[str]:
    if not fits:
        return []
    sentences = ["The posterior of a Thurstonian observer with lapses and biases came from expectation propagation."]
    if any(len(fit.people) > 1 for fit in fits):
        sentences.append(
            "All participants were fitted jointly, each with a sensitivity, deviations, a lapse rate and biases of "
            "their own; the scale is the mean of their population."
        )
    if columns := {name: None for fit in fits for effect in fit.effects for name in effect.columns}:
        sentences.append(
            f"The stimuli shared a prior by {listed(columns)}; each column and interaction had a score test of its "
            "variance component."
        )
    return sentences


def _participants(fits: Fits) -> list[str]:
    sentences = []
    if any(scale.panel for scale in fits) or any(isinstance(t.group_test, ParticipantTest) for t in fits.group_tests):
        sentences.append(
            f"Tests over participants used {DRAWS:,} permutations, sign flips or, for few participants, rotations of "
            "each one's summed residuals under Luce's choice rule; a score test asked whether participants differ."
        )
    if any(scale.panel and scale.panel.groups for scale in fits):
        sentences.append("Groups of participants were found by k-means on their own scales, against an even continuum.")
    return sentences
