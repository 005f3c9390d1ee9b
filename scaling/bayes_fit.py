"""The Bayesian scale with labels, in numbers and in words."""

from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np

from .bayes import model
from .bayes.columns import terms_of
from .bayes.effects import Effect, effects_of
from .bayes.estimate import BayesEstimate, Precision
from .bayes.gaps import JND_PER_NOISE
from .bayes.grades import FORCED
from .bayes.names import numbered
from .bayes.picks import Picks
from .bayes.population import Population
from .bayes.posterior import Posterior
from .bayes.prior import Prior
from .bayes.threads import on_one_thread
from .choices import NOT_SHOWN, Choices, Floats, Ints
from .errors import Refusal, listed, named
from .inference import Z_95
from .input.names import finder
from .jnd_fit import JndFit
from .text import Grid, aligned, counted, p_value

BIASES = {"order": "a later interval", "side": "a place further right"}
EFFECTS_CAPTION = "Shares of the variance of the scale. Each p is from a fit without that column or interaction."
MIN_SENSITIVITY = 0.05  # below it, a participant's noise is too large to state
WORTH_PROCESSES = 20_000  # judgments; fewer are fitted before other processes would have started
FIXED_COST = 100  # of each participant's fit, in judgments


class BayesFit(JndFit):
    """The model of the adaptive sampler. Several participants are fitted jointly, and `values` is then the mean scale
    of the population that they come from. Stimuli share what is learnt by `choices.descriptions`,
    and where those say something, one that was never shown is on the scale too."""

    @on_one_thread
    def __init__(self, choices: Choices, reference: Any = None) -> None:
        shown = set(choices.stimuli)
        unshown = [name for name in choices.descriptions if name not in shown]
        whole = _as_described(choices)
        columns = _columns_of(whole)
        self._whole, is_alone = whole, len(choices.participants) < 2
        earlier = self._earlier(next(iter(choices.participants), None)) if is_alone else []
        choices = whole if columns or earlier else whole.take(np.arange(len(whole.count)))
        self._reference = None if reference is None else finder(choices.stimuli)(reference)
        if reference is not None and self._reference is None:
            raise Refusal(f"The reference '{reference}' is not one of the stimuli, which are {named(choices.stimuli)}.")
        zero = "mean 0" if self._reference is None else f"'{choices.stimuli[self._reference]}' at 0"
        super().__init__(
            choices, "jnd", "Bayesian JND scale", f"are in JND (1 JND is 75% choice in a pair), with {zero}"
        )
        n, self._directions = len(self.stimuli), _directions(choices)
        try:
            self._prior = model.prior_of(n, columns)
        except ValueError as error:
            raise Refusal(f"{error} Pick them with --stimulus-column.") from error
        directions = np.reshape([*self._directions.values()], (-1, len(choices.count))).T
        grades = _grade_sizes(choices)
        self._picks = Picks.of(choices.shown, choices.chosen, choices.count, directions, grades)
        self._session_prior = self._prior if n == len(whole.stimuli) else Prior.of(len(whole.stimuli))
        self._session_picks = Picks.of(whole.shown, whole.chosen, whole.count, directions, grades)
        self.model: Posterior | Population
        if not is_alone:
            self.model = population = Population.fit(self._prior, self._picks, self.who)
            self._judged, self.lapse_rate = population.estimate, population.habits.lapse_rate
            self.own_values = self._placed(population.own_jnd)
        else:
            judged = model.as_in_session(self._prior, self._picks, earlier, choices.adaptive)
            self.model, self._judged = judged.converged(self._picks), judged.estimate
            if self._session_prior is not self._prior:  # a session's precision is that of all its stimuli
                self._judged = model.as_in_session(
                    self._session_prior, self._session_picks, (), choices.adaptive
                ).estimate
            self.own_values, self.lapse_rate = self._placed(self.estimate.jnd[None]), self.model.lapse_rate
        self.values, self.precision = self._placed(self.estimate.jnd), self._judged.precision
        self.notes += self._limits()
        if earlier:
            self.notes.append(
                f"As in the session, the prior is that of {counted(len(earlier), 'earlier participant')}."
            )
        if unshown and (columns or earlier):
            source = "the earlier participants" if earlier else "their columns"
            self.notes.append(f"Never shown: {named(unshown)}. Their values are predicted from {source}.")

    @property
    def estimate(self) -> BayesEstimate:
        return self.model.estimate

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:  # pyright: ignore[reportIncompatibleMethodOverride]
        return self.estimate.interval(self._reference)

    @cached_property
    def biases(self) -> dict[str, tuple[float, float]]:
        """By name: what the last interval or the rightmost place adds to a value, and its standard error, in JND."""
        jnd, each = self.model.unit * JND_PER_NOISE, zip(self.model.biases, self.model.bias_se, strict=True)
        return {
            name: (float(bias / jnd), float(se / jnd)) for name, (bias, se) in zip(self._directions, each, strict=True)
        }

    @property
    def thresholds_jnd(self) -> list[float]:
        """The felt differences from which the grades 1, 2, … are given. Below the first, the answer is a tie."""
        thresholds = self.model.grading.thresholds if isinstance(self.model, Population) else self.model.thresholds
        return (thresholds / self.model.unit / JND_PER_NOISE).tolist()

    @cached_property
    def own_precisions(self) -> list[Precision]:
        """Each participant's as their session judged it: from their own responses, and any that it started from."""
        if len(self.people) == 1:
            return [self.precision]
        people = list(zip(self.people, self.rows, strict=True))
        stated = [self._stated(name, rows) for name, rows in people]
        fitted = iter(self._fitted_precisions([own for own, known in zip(people, stated, strict=True) if not known]))
        return [known or next(fitted) for known in stated]

    def _stated(self, participant: Any, rows: Ints) -> Precision | None:
        """That of the journal, if it is of these very responses. To find it anew may take a fit of all before them."""
        stated = self._whole.stated(participant) if self._whole.stated else None
        return Precision(*stated[1:]) if stated and stated[0] == len(rows) else None

    def _fitted_precisions(self, people: list[tuple[Any, Ints]]) -> list[Precision]:
        each = (
            (self._session_prior, self._session_picks.take(rows), self._earlier(name), self.choices.adaptive)
            for name, rows in people
        )
        if sum(len(rows) + FIXED_COST for _, rows in people) * max(len(self.stimuli) / 100, 1) < WORTH_PROCESSES:
            return [model.precision_in_session(*own) for own in each]
        from joblib import Parallel, delayed

        return list(Parallel(n_jobs=-1)(delayed(model.precision_in_session)(*own) for own in each))  # pyright: ignore[reportReturnType]

    @cached_property
    @on_one_thread
    def effects(self) -> list[Effect]:
        """What each column of the stimuli explains, and each interaction of two."""
        if not self._prior.terms:
            return []
        if isinstance(self.model, Population):
            return effects_of(self.model.between.group)
        if self.model.values.prior.terms is self._prior.terms:
            return effects_of(self.model.values)
        return effects_of(model.as_in_session(self._prior, self._picks).values)  # without the earlier participants

    def effect_grid(self) -> Grid:
        rows = [[" × ".join(each.columns), f"{each.share:.0%}", p_value(each.p)] for each in self.effects]
        own = 1 - sum(each.share for each in self.effects)
        return ["Stimulus column", "Explains", "p"], [*rows, ["Each stimulus's own part", f"{own:z.0%}", ""]]

    def quality_in_words(self) -> list[str]:
        words = [self._precision_in_words(), f"Estimated lapse rate: {self.lapse_rate:.1%}."]
        if isinstance(self.model, Population):
            words.append(
                f"Between participants, the sensitivity has a standard deviation of {self.model.sensitivity_sd:.0%} of "
                f"its mean, and each value one of {self.model.deviation_sd_jnd:.2f} JND beyond that."
            )
        if thresholds := [f"{threshold:.2f}" for threshold in self.thresholds_jnd]:
            higher = f", and higher grades begin at {listed(thresholds[1:])} JND" if thresholds[1:] else ""
            words.append(f"A felt difference below {thresholds[0]} JND gives a tie{higher}.")
        for name, (bias, se) in self.biases.items():
            interval = f"{bias - Z_95 * se:z.2f} to {bias + Z_95 * se:z.2f}"
            words.append(f"The bias toward {BIASES[name]} is {bias:z.2f} JND (95% interval {interval}).")
        return words

    def observer_grid(self) -> Grid:
        """How each of several participants answered."""
        headings = ["Participant", "Sensitivity", "Lapse rate", *(f"{name.title()} bias" for name in self.biases)]
        return headings, [
            [
                str(name),
                f"{own['sensitivity']:z.2f}",
                f"{own['lapse_rate']:.1%}",
                *(f"{own[f'{bias}_bias_jnd']:z.2f}" for bias in self.biases),
            ]
            for name, own in zip(self.people, self._observers(), strict=True)
        ]

    def _earlier(self, participant: Any) -> model.People:
        """The responses that this participant's session started from."""
        people = self._whole.earlier(participant) if self._whole.earlier else []
        return numbered(people, {name: index for index, name in enumerate(self._whole.stimuli)})

    def _precision_in_words(self) -> str:
        (r, error_jnd), scope = self.precision, self._judged.scope
        if self._judged.gaps.is_unmeasurable.any():
            return f"Precision: none is claimed for distances across a gap. {scope.despite_gaps()}"
        whose = "the population's" if len(self.people) > 1 else "the true"
        return (
            f"Precision: with 90% probability, the correlation with {whose} values is at least {r:.3f}, and the error "
            f"at most {error_jnd:.2f} JND (root mean square){scope.proviso()}."
        )

    def _placed(self, values: Floats) -> Floats:
        return values if self._reference is None else values - values[..., self._reference, None]

    def _limits(self) -> list[str]:
        estimate, notes = self.estimate, []
        if estimate.guessing > 0.5:
            notes.append("These responses do not yet show more than guessing would, so the scale may mean nothing.")
        if isinstance(self.model, Population) and self.model.are_rankings:
            notes.append(
                "The participants put the stimuli in order and do not contradict themselves, so their own noise cannot "
                "be told from how they differ. A JND is here 75% choice across participants."
            )
        if estimate.gaps.is_order_only and len(self.stimuli) > 2:
            notes.append("No two stimuli were confused, so their order is known and their distances are not.")
        elif gaps := [f"'{self.stimuli[low]}' to '{self.stimuli[high]}'" for low, high in estimate.gaps.unmeasurable]:
            notes.append(
                f"Stimuli that are never confused may be any distance apart, so these gaps may be much wider than "
                f"shown: {listed(gaps)}. Stimuli between them would measure them."
            )
        elif estimate.gaps.is_open.any() and estimate.guessing <= 0.5:
            notes.append("Parts of the scale were too seldom confused to rule out a gap. The precision allows for one.")
        if (never_chosen := self._never_chosen) and estimate.guessing <= 0.5:
            notes.append(
                f"Never chosen, from the highest down: {named(never_chosen)}. Only a prediction keeps these from lying "
                "far lower, and their intervals rest on it. A win for each would test it."
            )
        return notes

    @property
    def _never_chosen(self) -> list[Any]:
        return [self.stimuli[index] for index in self._judged.gaps.trust.never_chosen[::-1]]

    def _observers(self) -> list[dict[str, Any]]:
        """`noise` is a participant's standard deviation in the units of the group's scale."""
        if isinstance(self.model, Population):
            gains, lapse_rates, biases = self.model.between.gains, self.model.lapse_rates, self.model.habits.biases
        else:
            gains, lapse_rates, biases = [1.0], [self.lapse_rate], self.model.biases[None]
        biases = biases / self.model.unit / JND_PER_NOISE
        return [
            {
                "sensitivity": float(gain),
                "noise": float(1 / gain / JND_PER_NOISE) if gain > MIN_SENSITIVITY else None,
                "lapse_rate": float(lapse_rate),
                **{f"{name}_bias_jnd": float(bias) for name, bias in zip(self._directions, own, strict=True)},
            }
            for gain, lapse_rate, own in zip(gains, lapse_rates, biases, strict=True)
        ]

    @on_one_thread
    def _fields(self) -> dict[str, Any]:
        fields, (low, high) = super()._fields(), self.bounds
        se, bounds = (high - low) / 2 / Z_95, np.c_[low, high][None]
        if isinstance(self.model, Population):
            own_se = np.array([self.model.own_se_jnd(index, self._reference) for index in range(len(self.people))])
            bounds = np.stack([self.own_values - Z_95 * own_se, self.own_values + Z_95 * own_se], axis=2)
            fields |= {"sensitivity_sd": self.model.sensitivity_sd, "deviation_sd": self.model.deviation_sd_jnd}
            fields["jnd_across_participants"] = self.model.are_rankings
        else:
            own_se = se[None]
        for index, (own, observer) in enumerate(zip(fields["by_participant"], self._observers(), strict=True)):
            own |= {"scale_interval": bounds[index].tolist(), "scale_se": own_se[index].tolist(), **observer}
            own |= _precision_fields(self.own_precisions[index])
        for name, (bias, bias_se) in self.biases.items():
            fields[f"{name}_bias_jnd"] = bias
            fields[f"{name}_bias_jnd_interval"] = [bias - Z_95 * bias_se, bias + Z_95 * bias_se]
        gaps = [[self.stimuli[low], self.stimuli[high]] for low, high in self.estimate.gaps.unmeasurable]
        fields |= {"scale_se": se.tolist(), "lapse_rate": float(self.lapse_rate), "gaps": gaps}
        fields["never_chosen"] = self._never_chosen
        if self.thresholds_jnd:
            fields["thresholds_jnd"] = self.thresholds_jnd
        fields["column_effects"] = [asdict(effect) for effect in self.effects]
        return fields | _precision_fields(self.precision) | self._judged.scope._asdict()

    def _paragraphs(self) -> list[list[str]]:
        quality, each = super()._paragraphs()
        effects = [*aligned(self.effect_grid()), EFFECTS_CAPTION] if self.effects else []
        return [quality, effects, aligned(self.observer_grid()) if len(each) > 1 else [], each]


def _as_described(choices: Choices) -> Choices:
    """With all stimuli that are described, shown or not, and in that order, which is how a session numbered them."""
    place = {name: index for index, name in enumerate(dict.fromkeys([*choices.descriptions, *choices.stimuli]))}
    index = np.array([*(place[name] for name in choices.stimuli), NOT_SHOWN])
    return replace(choices, stimuli=list(place), shown=index[choices.shown], chosen=index[choices.chosen])


def _columns_of(choices: Choices) -> dict[str, list[str]]:
    """Those that tell something: not one that is the same for all, or a label for each."""
    cells = [choices.descriptions.get(name, {}) for name in choices.stimuli]
    columns = {name: [own.get(name, "") for own in cells] for name in cells[0]}
    return {name: own for name, own in columns.items() if terms_of({name: own}, len(own))}


def _grade_sizes(choices: Choices) -> Ints:
    if choices.grade is None:
        return np.full(len(choices.count), FORCED)
    return np.where(np.isnan(choices.grade), FORCED, abs(choices.grade)).astype(np.intp)


def _precision_fields(precision: Precision) -> dict[str, float]:
    return {"expected_r": precision.r, "error_jnd": precision.error_jnd}


def _directions(choices: Choices) -> dict[str, Floats]:
    """For each bias that the responses can show: in each, 1 if it runs with the order of `shown`, and -1 if against.

    Where the first interval always had the same side, the two are one. A session lists pictures from left to right.
    """
    forward, sides = np.ones(len(choices.count)), choices.first_on_right
    directions: dict[str, Floats] = {"order": forward} if choices.ordered else {}
    if sides is not None and not (choices.ordered and (sides == sides[0]).all()):
        directions["side"] = np.where(sides, -1.0, 1.0)
    elif choices.adaptive and not choices.ordered:
        directions["side"] = forward
    return directions
