"""The report's sections on the fits."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ...scaling import overview
from ...scaling.bayes_fit import EFFECTS_CAPTION, BayesFit
from ...scaling.errors import Refusal
from ...scaling.fitting import fit_model
from ...scaling.groups import Fits
from ...scaling.input.selection import Part as Block
from ...scaling.input.stimuli import required_numbers, stimulus_column, stimulus_columns
from ...scaling.likelihood import summary
from ...scaling.likelihood.fit import Fit
from ...scaling.likelihood.graded_fit import GradedFit
from ...scaling.people import summary as people
from ...scaling.scale import Scale
from ...scaling.text import label, p_is
from . import figures
from .drawings import MAX_NAMED, short_names
from .page import Chart, Flag, PageTable, Part, Section
from .style import COLOURS

MAX_DRAWN = 48  # fits; the others have only their tables
MAX_DRAWN_MATRIX = 1000
MAX_PER_PAIR = 12  # stimuli
MIN_COUNT_PER_PAIR = 2.5  # of each answer in each order, on average, for a θ of each pair
OBSERVERS_CAPTION = "Sensitivity is the size of a participant's scale beside the group's. Biases are in JND."


def scales_section(fits: Fits) -> Section:
    """Fits of the same stimuli that differ only in their last column share a figure."""
    families: dict[tuple[object, ...], list[tuple[Scale, Block]]] = {}
    for scale, block in islice(zip(fits.scales, fits.parts, strict=True), MAX_DRAWN):
        alike = tuple(scale.stimuli) if len(scale.stimuli) <= MAX_NAMED else id(scale)
        families.setdefault((*list(scale.group.values())[:-1], alike, scale.unit), []).append((scale, block))
    parts: list[Part] = []
    for family in families.values():
        for start in range(0, len(family), len(COLOURS)):
            parts += _family(family[start : start + len(COLOURS)])
    if len(fits) > MAX_DRAWN:
        parts.append(f"Only the first {MAX_DRAWN} of {len(fits)} fits are drawn; --where selects others.")
    return Section("Scales" if len(fits) > 1 else "Scale", parts)


def _family(members: list[tuple[Scale, Block]]) -> list[Part]:
    scales = [scale for scale, _ in members]
    shared = dict(scales[0].group)
    if len(scales) == 1:
        figure = figures.scale_figure(scales[0])
    else:
        column, _ = shared.popitem()
        figure = figures.scales_figure({str(scale.group[column]): scale for scale in scales}, column)
    some = " Some stimuli are named, with their ranks." if len(scales[0].stimuli) > figures.MAX_NAMED_ALONE else ""
    charts = [Chart(figure, scales[0].caption() + some, f"scale {label(shared)}")]
    charts += [chart for scale, block in members for chart in _against_columns(scale, block)]
    flags = [
        Flag(f"For {label(scale.group)}: {text}" if len(scales) > 1 else text)
        for scale in scales
        for text in people.remarks(scale.panel)
    ]
    return [Section(label(shared), [*flags, *charts])] if shared else [*flags, *charts]


def overview_section(fits: Fits) -> Section:
    models = fits.likelihood_fits
    if not models:
        return Section("Fit", [])
    parts: list[Part] = [PageTable(*overview.grid(models), overview.caption(models))]
    if fits.overall:
        parts.append(PageTable(*summary.bias_grid(fits.overall), "The mean over all of these fits."))
    columns = {title: [fit.biases.get(name) for fit in models[:MAX_DRAWN]] for name, title in summary.BIASES.items()}
    if columns := {title: biases for title, biases in columns.items() if any(biases)}:
        labels = [short_names(fit.group[column] for fit in models[:MAX_DRAWN]) for column in models[0].group]
        labels = [", ".join(values) for values in zip(*labels, strict=True)] or [""]
        parts.append(Chart(figures.bias_figure(labels, columns), "With 95% intervals.", "biases"))
    return Section("Fit and biases" if columns else "Fit", parts)


def details_section(fits: Fits) -> Section:
    if len(fits) == 1:
        return Section("Details", _details(fits.scales[0], drawn=True))
    each = [Section(label(s.group), _details(s, index < MAX_DRAWN), folded=True) for index, s in enumerate(fits)]
    return Section("Each fit", each)


def _details(scale: Scale, drawn: bool) -> list[Part]:
    parts: list[Part] = [f"{scale.heading()}."]
    parts += map(Flag, scale.remarks)
    values = PageTable(*scale.grid(), scale.table_caption())
    parts.append(values if len(scale.stimuli) <= MAX_NAMED else Section("All values", [values], folded=True))
    if drawn and len(scale.stimuli) <= MAX_DRAWN_MATRIX:
        beside = "the rates that the scale predicts for each pair"
        if figures.has_pair_residuals(scale):
            beside = "Pearson's residuals: blue where the row was chosen more than the model expects"
        caption = f"The comparison matrix, sorted by the scale, and {beside}. Pairs that never met are blank."
        if scale.choices.grade is not None:
            caption += " A tie counts half each way."
        parts.append(Chart(figures.matrix_figure(scale), caption, f"matrix {label(scale.group)}"))
    if isinstance(scale, GradedFit):
        parts += [PageTable(*grid, caption) for grid, caption in scale.level_tables()]
    if isinstance(scale, Fit):
        if scale.model.aspects is not None:
            parts.append(PageTable(*scale.aspect_grid(), "The aspects' values sum to 1."))
        parts += [PageTable(*scale.test_grid(), scale.test_caption()), *_per_pair(scale)]
        parts += scale.consistency()
    if isinstance(scale, BayesFit):
        parts += scale.quality_in_words()
        if scale.effects:
            parts.append(PageTable(*scale.effect_grid(), EFFECTS_CAPTION))
        if len(scale.people) > 1:
            each = [
                PageTable(*scale.observer_grid(), OBSERVERS_CAPTION),
                PageTable(*scale.participant_grid(), "In JND."),
            ]
            parts.append(Section("Each participant", each, folded=True))
    return parts


def _per_pair(fit: Fit) -> list[str]:
    has_enough = len(fit.stimuli) <= MAX_PER_PAIR and fit.problem.outcomes.count.mean() >= MIN_COUNT_PER_PAIR
    if fit.theta and has_enough and not fit.model.penalised:
        with suppress(Refusal):
            test = fit_model(fit.choices, replace(fit.model, order_effect="per-pair")).test_against(fit)
            return [f"A θ for each pair, against one for all: G²({test.df}) = {test.G2:.2f}, {p_is(test.p or 0)}."]
    return []


def _against_columns(scale: Scale, block: Block) -> list[Chart]:
    """Draw the scale against each stimulus column of numbers, and against `contrast` with the response function."""
    rows, where = block.rows, label(scale.group)
    texts = {name: stimulus_column(rows, name) for name in stimulus_columns(rows)}
    for stimulus, cells in scale.choices.descriptions.items():
        for name in filter(cells.get, cells):
            texts.setdefault(name, {})[stimulus] = cells[name]
    names = sorted(texts, key=lambda name: -len(set(texts[name].values())))
    few = [name for name in names if 1 < len(set(texts[name].values())) <= len(COLOURS)]
    charts = []
    for name in names:
        try:
            levels = required_numbers(name, texts[name])
        except Refusal:
            continue
        if len(set(levels.values())) < 2 or set(scale.stimuli) - set(levels):
            continue
        by = next((other for other in few if other != name), "")
        caption = f"The scale against {name}, by {by}" if by else f"The scale against {name}"
        caption = f"{where}: {caption}" if where else caption
        if name == "contrast" and not by:
            with suppress(Refusal):
                scale.contrast_response(levels)
        if name == "contrast" and scale.curve:
            figure, caption = figures.contrast_figure(scale, scale.curve, levels), f"{caption}, and {scale.curve}"
        else:
            figure = figures.column_figure(scale, name, levels, by, texts[by] if by else {})
            if len({(levels[each], texts.get(by, {}).get(each)) for each in scale.stimuli}) < len(scale.stimuli):
                caption += ". Lines join the means of the stimuli"
        bars = " Bars are 95% intervals." if scale.bounds else ""
        charts.append(Chart(figure, f"{caption}.{bars}", f"against {name} {where}"))
    return charts
