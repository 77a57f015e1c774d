"""Frame rates from times that were rounded when they were written."""

from decimal import Decimal

_COMMON_RATES = (30, 60, 120, 240, 24, 15, 90, 30_000 / 1001, 60_000 / 1001, 24_000 / 1001)
_LARGEST_ROUNDING = 0.021  # as when 60 Hz is written 0.017


def rate_from(seconds: float, steps: int = 1) -> float:
    """The rate at which `steps` frames take `seconds`: 0.033333 for one frame means 30 Hz."""
    exact = steps / seconds
    whole = round(exact, 0)
    if abs(whole - exact) < 2e-5 * exact:
        return whole
    last_digit = 10.0 ** int(Decimal(f"{seconds:.7g}").as_tuple().exponent)
    slack = min(last_digit, _LARGEST_ROUNDING * seconds)
    fitting = (r for r in (*_COMMON_RATES, whole) if r and abs(steps / r - seconds) < slack)
    return float(next(fitting, exact))
