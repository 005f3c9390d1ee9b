"""When all responses are fitted anew: on a schedule that depends on their number alone.

Each refit starts from the one whose count is its own without the last binary 1. So the posterior after any number of
responses takes a few steps from nothing, and a live session, a resumed one and a later analysis all get the same.
"""

SIGNIFICANT_BITS = 6  # of the counts at which there is a refit
LONG_PER_STIMULUS, MIN_LONG = 4, 1000


def latest(count: int, n_stimuli: int) -> int:
    """The count of the last refit that has begun after so many responses."""
    dropped = max(count.bit_length() - SIGNIFICANT_BITS, (n_stimuli // 128).bit_length())
    return count >> dropped << dropped


def in_effect(count: int, n_stimuli: int) -> int:
    """The count of the last refit that has taken effect. A large one has more time."""
    return latest(max(count - 1 - count // 1000 - n_stimuli // 500, 0), n_stimuli)


def long_from(n_stimuli: int) -> int:
    """The count, a power of two, from which further picks hardly change what the earlier ones say."""
    return 1 << max(LONG_PER_STIMULUS * n_stimuli, MIN_LONG).bit_length()


def parent(count: int, n_stimuli: int) -> int:
    """The count of the refit from which this one starts."""
    if count & (count - 1):
        return count & (count - 1)
    return 0 if count <= n_stimuli // 4 or count == long_from(n_stimuli) else count // 2
