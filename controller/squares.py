"""Squares whose rows are the orders in which participants meet n conditions."""

from functools import cache

from ..study.errors import UserError

Square = list[list[int]]


@cache
def latin(n: int) -> Square:
    return [[(row + column) % n for column in range(n)] for row in range(n)]


@cache
def williams(n: int) -> Square:
    """Each condition follows each other equally often (Williams 1949). An odd n takes 2n rows."""
    first = [(column + 1) // 2 if column % 2 else -(column // 2) for column in range(n)]
    rows = [[(condition + row) % n for condition in first] for row in range(n)]
    return rows + [row[::-1] for row in rows] if n % 2 and n > 1 else rows


@cache
def graeco_latin(n: int) -> tuple[Square, Square]:
    """Two orthogonal Latin squares, r + c and r + αc, in a ring where α and α - 1 can be divided by.

    With n = 2^k m and m odd, the ring is the polynomials over GF(2) modulo x^k + x + 1 (α = x), times the
    integers modulo m (α = 2).
    """
    if n % 4 == 2:
        fact = "does not exist" if n <= 6 else "needs a special construction that psyrig does not have"
        raise UserError(f'a Graeco-Latin square of order {n} {fact}. Use order = "williams" or "latin".')
    two_k = n & -n
    m = n // two_k

    def add(a: int, b: int) -> int:
        return (a // two_k + b // two_k) % m * two_k + (a ^ b) % two_k

    def times_alpha(a: int) -> int:
        shifted = a % two_k * 2
        return a // two_k * 2 % m * two_k + (shifted ^ (two_k | 0b11) if shifted >= two_k else shifted)

    return (
        [[add(row, column) for column in range(n)] for row in range(n)],
        [[add(row, times_alpha(column)) for column in range(n)] for row in range(n)],
    )
