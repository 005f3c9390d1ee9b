"""What `psyrig fit` prints."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from ...scaling import overview
from ...scaling.errors import Refusal
from ...scaling.groups import Fits
from ...scaling.likelihood.fit import require_full
from ...scaling.likelihood.resampling import bootstrap
from ...scaling.scale import Scale
from ...scaling.text import aligned, notes, paragraphs

JSON_VERSION = 1


@dataclass(frozen=True)
class Extras:
    """What is computed only on request."""

    hypotheses: list[str]
    resamples: int | None
    residuals: bool

    def of(self, scale: Scale, as_json: bool) -> tuple[dict[str, Any], list[str]]:
        """As plain values, and as paragraphs."""
        fields, texts = {}, []
        if not (self.hypotheses or self.resamples is not None or self.residuals):
            return fields, texts
        scale = require_full(scale, "Each of --test, --bootstrap and --residuals")
        if tests := [scale.wald_test(hypothesis) for hypothesis in self.hypotheses]:
            fields["wald_tests"] = [asdict(test) for test in tests]
            texts.append("\n".join(map(repr, tests)))
        if self.resamples is not None:
            resampled = bootstrap(scale, self.resamples)
            fields["bootstrap"] = resampled.to_dict()
            texts.append(repr(resampled))
        if self.residuals:
            table = scale.residuals
            names, rows = table.columns.tolist(), table.to_numpy().tolist()
            if as_json:
                fields["residuals"] = [dict(zip(names, row, strict=True)) for row in rows]
            else:
                rows = [[f"{cell:z.2f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
                texts.append("\n".join(aligned(([name.capitalize() for name in names], rows), 2)))
        return fields, texts


def show(fits: Fits, extras: Extras, as_json: bool, overview_only: bool) -> None:
    """Print the fits that exist. If some groups have none, say why and fail."""
    added = [extras.of(scale, as_json) for scale in fits]
    if as_json:
        whole = fits.to_dict()
        for fields, (more, _) in zip(whole["fits"], added, strict=True):
            fields |= more
        print(json.dumps({"version": JSON_VERSION, **whole}, ensure_ascii=False))
    else:
        parts = []
        for scale, (_, texts) in zip(fits, added, strict=True):
            parts += [scale.describe(), *texts] if texts or not overview_only else []
        if overview_only or len(fits) > 1:
            parts.append(overview.tables(fits, with_breakdowns=overview_only))
        remarks = overview.remarks(fits) if overview_only else []
        print(paragraphs(*([text] for text in parts), notes([*remarks, *fits.table_notes()])))
    if fits.refused:
        raise Refusal("\n".join(fits.refusals()))
