"""How figures are written on the page."""

import math

_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def percent(p: float) -> str:
    """Never 0% for something possible, nor 100% for something unsure."""
    if p == 0 or p > 1 - 1e-12:
        return f"{p:.0%}"
    if p >= 0.9995:
        return ">99.9%"
    if p >= 0.00095:
        return f"{p:.1%}"
    return f"{100 * p:.1g}%" if p >= 1e-5 else "<0.001%"


def large(n: int) -> str:
    return f"{n:,}" if n < 10**10 else power_of_two(math.log2(n))


def precise(p: float) -> str:
    """Four significant digits."""
    return f"{100 * p:.4g}%"


def probability_of_bits(bits: float) -> str:
    """2^-bits as a percentage, also where a float would have reached 0, as for a long text."""
    if bits < 19 or math.isinf(bits):
        return precise(2**-bits)
    return f"{power_of_two(math.log2(100) - bits)}%"


def power_of_two(bits: float) -> str:
    """2^bits, also beyond what a float can hold."""
    if math.isinf(bits):
        return "∞"
    if 0 <= bits < 20:
        return f"{2**bits:,.{2 if bits < 3 else 1}f}"
    exponent, fraction = divmod(bits * math.log10(2), 1)
    digits, _, carry = f"{10**fraction:.2e}".partition("e")  # 9.999 rounds up to the next power of ten.
    return f"{digits}×10{str(int(exponent) + int(carry)).translate(_SUPERSCRIPT)}"


def decimals(value: float, places: int = 2) -> str:
    return "∞" if math.isinf(value) else "–" if math.isnan(value) else f"{value:,.{places}f}"
