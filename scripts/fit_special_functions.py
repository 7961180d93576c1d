"""Fits the rational functions of src/pass/lower/special.c. Needs mpmath.

python scripts/fit_special_functions.py | clang-format --assume-filename=fits.c > src/pass/lower/special_fits.inc
"""

from collections.abc import Callable
from typing import Any

import mpmath as mp  # type: ignore[import-untyped, import-not-found, unused-ignore]

Function = Callable[[Any], Any]
TOLERANCE = {"f32": 2.0**-25, "f64": 2.0**-54}


def fit(points: list[tuple[Any, Any]], above: int, below: int) -> tuple[list[Any], list[Any], Any]:
    """Least squares on the relative error, made linear by weighting with the last denominator."""
    denominator = [mp.mpf(1)]
    for _ in range(4):
        rows, targets = [], []
        for x, y in points:
            weight = 1 / (y * mp.polyval(denominator[::-1], x))
            rows.append([weight * x**k for k in range(above)] + [-weight * y * x**k for k in range(1, below)])
            targets.append(weight * y)
        matrix = mp.matrix(rows)
        solution = list(mp.lu_solve(matrix.T * matrix, matrix.T * mp.matrix(targets)))
        numerator, denominator = solution[:above], [mp.mpf(1), *solution[above:]]
    error = max(abs(mp.polyval(numerator[::-1], x) / mp.polyval(denominator[::-1], x) / y - 1) for x, y in points)
    return numerator, denominator, error


def shortest_fit(function: Function, high: float, tolerance: float) -> str:
    nodes = [high * (1 - mp.cospi(mp.mpf(i + 0.5) / 64)) / 2 for i in range(64)]
    points = [(x, function(x)) for x in nodes]
    for terms in range(3, 33):
        *polynomials, error = fit(points, terms // 2, terms - terms // 2)
        if error < tolerance:
            return "{" + ", ".join("{" + ", ".join(repr(float(c)) for c in p) + "}" for p in polynomials) + "}"
    raise ValueError("no fit is close enough")


def erf_inverse_ratio(w: Any) -> Any:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def stirling_rest(t: Any) -> Any:
    x = 1 / mp.sqrt(t)
    return x * (mp.loggamma(x) - (x - 0.5) * (mp.log(x) - 1) + 0.5 - mp.log(2 * mp.pi) / 2)


def digamma_rest(t: Any) -> Any:
    x = 1 / mp.sqrt(t)
    return (mp.log(x) - 0.5 / x - mp.digamma(x)) / t


def main() -> None:
    mp.mp.dps = 160
    root = mp.findroot(mp.digamma, 1.46)
    fits: list[tuple[str, Function, dict[str, float]]] = [
        ("erf", lambda t: mp.erf(mp.sqrt(t)) / mp.sqrt(t), {"f32": 16, "f64": 1}),
        ("erfc", lambda x: mp.erfc(x) * mp.exp(x * x), {"f32": 10.25, "f64": 2}),
        ("erfc_far", lambda t: mp.erfc(1 / mp.sqrt(t)) * mp.exp(1 / t) / mp.sqrt(t), {"f64": 1 / 4}),
        ("erf_inverse_middle", erf_inverse_ratio, {"f64": 6.25}),
        ("erf_inverse_tail", lambda t: erf_inverse_ratio((t + 2.5) ** 2), {"f64": 3.6}),
        ("log_gamma_near", lambda t: mp.loggamma(t + 0.5) / ((t - 0.5) * (t - 1.5)), {"f32": 3.5, "f64": 3.5}),
        ("log_gamma_far", stirling_rest, {"f32": 1 / 16, "f64": 1 / 16}),
        ("digamma_near", lambda t: mp.digamma(t + 1) / (t + 1 - root), {"f32": 7, "f64": 7}),
        ("digamma_far", digamma_rest, {"f32": 1 / 64, "f64": 1 / 64}),
        ("bessel_near", lambda x: mp.besseli(1, x) * mp.exp(-x) / x, {"f32": 16, "f64": 16}),
        ("bessel_far", lambda t: mp.besseli(1, 1 / t) * mp.exp(-1 / t) / mp.sqrt(t), {"f32": 1 / 16, "f64": 1 / 16}),
    ]
    print("/* Written by scripts/fit_special_functions.py, which says what each one approximates, and where. */")
    for name, function, limits in fits:
        rows = [f".{kind} = {shortest_fit(function, high, TOLERANCE[kind])}," for kind, high in limits.items()]
        print(f"\nstatic const Fit {name}_fit = {{", *rows, "};", sep="\n")


if __name__ == "__main__":
    main()
