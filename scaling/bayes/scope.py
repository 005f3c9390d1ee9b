"""What a stated precision assumes, and what is still known where a gap leaves none."""

from typing import NamedTuple

MIN_PART_SIZE, MIN_PART_R = 3, 0.8  # of a part that is worth naming


class Scope(NamedTuple):
    """The two correlations hold together with 90% probability. They are given only for a scale with a gap."""

    n_never_chosen: int = 0  # stimuli that only their columns or other participants keep from lying far below
    rank_r: float = 0.0  # Spearman's correlation with the true values, which no gap changes
    part_size: int = 0  # the most stimuli that no gap divides,
    part_r: float = 0.0  # and Pearson's correlation among them
    is_predicted: bool = False  # columns or other participants gave most of the scale, and gaps were not sought in it

    def proviso(self) -> str:
        """Return the clause that must follow a precision, if any."""
        jump = ", barring an unforeseen jump in the scale" if self.is_predicted else ""
        if not self.n_never_chosen:
            return jump
        which = f"any of the {self.n_never_chosen} stimuli" if self.n_never_chosen > 1 else "the one stimulus"
        return f"{jump}, and leaving out {which} never chosen if it lies far below all others"

    def despite_gaps(self) -> str:
        """Return a sentence on what holds however wide the gaps are."""
        known = f"the order has a rank correlation of at least {self.rank_r:.3f}"
        if self.part_size >= MIN_PART_SIZE and self.part_r >= MIN_PART_R:
            known += f", and the {self.part_size} stimuli that no gap divides have r ≥ {self.part_r:.3f}"
        return f"With 90% probability, {known}{self.proviso()}."
