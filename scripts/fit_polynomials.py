"""Prints src/loop/math_polynomials.c, the minimax polynomials of the vector math. Pipe it through clang-format."""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal, getcontext

Function = Callable[[Decimal], Decimal]

SAMPLES = 160


@dataclass
class Fit:
    """A polynomial near `target` on [low, high]; `weight` turns its error into the relative error of the result."""

    name: str
    target: Function
    weight: Function
    low: float
    high: float
    terms: tuple[int, int]  # for f32 and f64


def taylor(x: Decimal, first: int, step: int) -> Decimal:
    """The sum of x^k / (first + step * k)!."""
    return sum((x**k / math.factorial(first + step * k) for k in range(30)), Decimal(0))


def odd_series(z: Decimal, first: int) -> Decimal:
    """The sum of z^k / (first + 2 * k), for small z."""
    return sum((z**k / (first + 2 * k) for k in range(50)), Decimal(0))


def atan_ratio(z: Decimal) -> Decimal:
    """atan(t) / t, where z is t squared; halving the angle makes the series converge."""
    shrink = 1 + (1 + z).sqrt()
    return 2 * odd_series(-z / shrink**2, 1) / shrink


def coth_tail(z: Decimal) -> Decimal:
    """(h coth(h) - 1) / z, where z is h squared."""
    return (taylor(z, 0, 2) / taylor(z, 1, 2) - 1) / z


HALF_LN2 = 0.3467
ATANH_LIMIT = (3 - 2 * math.sqrt(2)) ** 2
ANGLE_LIMIT = (math.pi / 4 + 0.01) ** 2  # the quadrant of a large angle may be chosen a little late
FITS = [
    Fit("EXP", lambda r: taylor(r, 2, 1), lambda r: abs(r / taylor(r, 1, 1)), -HALF_LN2, HALF_LN2, (5, 10)),
    Fit("COTH", coth_tail, lambda z: z, 0, (HALF_LN2 / 2) ** 2, (2, 5)),
    Fit("LOG", lambda z: 2 * odd_series(z, 3), lambda z: z / 2, 0, ATANH_LIMIT, (3, 7)),
    Fit("PRECISE_LOG", lambda z: odd_series(z, 5), lambda z: z * z, 0, ATANH_LIMIT, (3, 7)),
    Fit("SIN", lambda z: -taylor(-z, 3, 2), lambda z: z / taylor(-z, 1, 2), 0, ANGLE_LIMIT, (3, 6)),
    Fit("COS", lambda z: -taylor(-z, 2, 2), lambda z: z / taylor(-z, 0, 2), 0, ANGLE_LIMIT, (4, 7)),
    Fit("COT", lambda z: -coth_tail(-z), lambda z: z, 0, ANGLE_LIMIT, (4, 9)),
    Fit("ATAN", lambda z: (atan_ratio(z) - 1) / z, lambda z: z / atan_ratio(z), 0, 1, (9, 20)),
]


def solve(rows: list[list[Decimal]]) -> list[Decimal]:
    """Gauss-Jordan on a positive definite system whose last column is its right side."""
    for i in range(len(rows)):
        pivot = [value / rows[i][i] for value in rows[i]]
        rows = [[a - row[i] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    return [row[-1] for row in rows]


def dot(first: list[Decimal], second: list[Decimal]) -> Decimal:
    return sum((a * b for a, b in zip(first, second, strict=True)), Decimal(0))


def minimax(fit: Fit, terms: int, packing: str) -> tuple[list[float], float]:
    """Lawson's reweighted least squares. Coefficients are rounded one by one, and the later ones make up for it."""
    nodes = [math.sin(math.pi * (i + 0.5) / SAMPLES / 2) ** 2 for i in range(SAMPLES)]
    points = [Decimal(fit.low + (fit.high - fit.low) * node) for node in nodes]
    residue = [fit.target(x) * fit.weight(x) for x in points]
    weights = [fit.weight(x) for x in points]
    columns = [[w * x**k for w, x in zip(weights, points, strict=True)] for k in range(terms)]
    emphasis = [Decimal(1)] * SAMPLES
    coefficients: list[float] = []
    while columns:
        for _ in range(3 if coefficients else 20):
            stressed = [[e * value for e, value in zip(emphasis, column, strict=True)] for column in columns]
            solution = solve([[dot(row, column) for column in [*columns, residue]] for row in stressed])
            errors = [residue[i] - dot(solution, [column[i] for column in columns]) for i in range(SAMPLES)]
            emphasis = [e * abs(error) for e, error in zip(emphasis, errors, strict=True)]
        coefficients.append(struct.unpack(packing, struct.pack(packing, float(solution[0])))[0])
        residue = [r - Decimal(coefficients[-1]) * value for r, value in zip(residue, columns.pop(0), strict=True)]
    return coefficients, float(max(abs(r) for r in residue))


def main() -> None:
    getcontext().prec = 90
    print("/* Written by scripts/fit_polynomials.py. */")
    print('#include "loop/math_notation.h"\n')
    print("const Polynomial math_polynomials[][2] = {")
    for fit in FITS:
        fitted = [minimax(fit, terms, packing) for terms, packing in zip(fit.terms, "fd", strict=True)]
        print(f"/* Relative errors: {fitted[0][1]:.1e} and {fitted[1][1]:.1e}. */")
        rows = [
            f"{{{len(numbers)}, {{{', '.join(f'{number:.{digits}g}' for number in numbers)}}}}}"
            for (numbers, _), digits in zip(fitted, (9, 17), strict=True)
        ]
        print(f"[POLYNOMIAL_{fit.name}] = {{{', '.join(rows)}}},")
    print("};")


if __name__ == "__main__":
    main()
