"""Units of measure. Every factor is an exact fraction, so no conversion rounds."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction

_FACTOR = re.compile(r"(^|[*/])([^*/^]+)(?:\^(-?[1-9]))?(?=[*/]|$)")


@dataclass(frozen=True)
class Unit:
    powers: tuple[tuple[str, int], ...] = ()
    """The base units that it is made of. Two units convert into each other exactly when these are the same."""
    scale: Fraction = Fraction(1)
    text: str = field(default="", compare=False)

    def times(self, other: "Unit", power: int = 1) -> "Unit":
        powers = Counter(dict(self.powers))
        powers.update({base: exponent * power for base, exponent in other.powers})
        kept = tuple(sorted((base, exponent) for base, exponent in powers.items() if exponent))
        return Unit(kept, self.scale * other.scale**power)

    def named(self, text: str, scale: Fraction = Fraction(1)) -> "Unit":
        return Unit(self.powers, self.scale * scale, text)

    @property
    def measured(self) -> bool:
        """Whether an instrument reads it, as with a speed. Money, bytes and tokens are counted."""
        return any(base in _PHYSICAL for base, _ in self.powers)

    def __str__(self) -> str:
        def product(sign: int) -> list[str]:
            return [base + f"^{n * sign}" * (n * sign > 1) for base, n in self.powers if n * sign > 0]

        return self.text or "/".join(["*".join(product(1)) or "1", *product(-1)])


class UnknownUnit(Exception):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


def base(name: str) -> Unit:
    return Unit(((name, 1),), text=name)


def read_unit(text: str, lookup: Callable[[str], Unit | None]) -> Unit:
    """Read a product such as `kg*m/s^2`, from left to right."""
    unit, factors = Unit(), list(_FACTOR.finditer(text))
    if not factors or "".join(factor[0] for factor in factors) != text:
        raise UnknownUnit(text)
    for operator, name, power in (factor.groups() for factor in factors):
        if (known := lookup(name)) is None:
            raise UnknownUnit(name)
        unit = unit.times(known, int(power or 1) * (-1 if operator == "/" else 1))
    return unit.named(text)


# Degrees and radians, and the three scales of temperature, are kept apart: no exact factor turns one into another.
_PHYSICAL = ("m", "s", "kg", "A", "K", "mol", "cd", "rad", "deg", "degC", "degF", "dB")
_PREFIXES = {"n": -9, "u": -6, "\xb5": -6, "\u03bc": -6, "m": -3, "c": -2, "h": 2, "k": 3, "M": 6, "G": 9, "T": 12}
_MICRO = "u\xb5\u03bc"
_DERIVED = (
    # Name, factor, unit, and the prefixes that it takes.
    ("m", "1", "m", f"n{_MICRO}mck"),
    ("s", "1", "s", f"n{_MICRO}m"),
    ("A", "1", "A", f"{_MICRO}mk"),
    ("rad", "1", "rad", "m"),
    ("g", "0.001", "kg", f"{_MICRO}m"),
    ("t", "1000", "kg", ""),
    ("min", "60", "s", ""),
    ("h", "3600", "s", ""),
    ("day", "24", "h", ""),
    ("days", "24", "h", ""),
    ("week", "7", "day", ""),
    ("weeks", "7", "day", ""),
    ("Hz", "1", "s^-1", "kMG"),
    ("rev", "360", "deg", ""),
    ("rpm", "1", "rev/min", ""),
    ("L", "0.001", "m^3", "m"),
    ("N", "1", "kg*m/s^2", "mk"),
    ("Pa", "1", "N/m^2", "hkM"),
    ("bar", "100000", "Pa", "m"),
    ("J", "1", "N*m", "mkM"),
    ("W", "1", "J/s", "mkM"),
    ("Wh", "1", "W*h", "kM"),
    ("Ah", "1", "A*h", "m"),
    ("V", "1", "W/A", "mk"),
    ("ohm", "1", "V/A", "kM"),
    ("inch", "0.0254", "m", ""),
    ("ft", "12", "inch", ""),
    ("mi", "5280", "ft", ""),
    ("nmi", "1852", "m", ""),
    ("mph", "1", "mi/h", ""),
    ("kn", "1", "nmi/h", ""),
    ("lb", "0.45359237", "kg", ""),
    ("lbf", "9.80665", "lb*m/s^2", ""),
    ("psi", "1", "lbf/inch^2", ""),
    ("bit", "1", "bit", "kMG"),
    ("B", "8", "bit", "kMGT"),
    ("KiB", "1024", "B", ""),
    ("MiB", "1024", "KiB", ""),
    ("GiB", "1024", "MiB", ""),
    ("TiB", "1024", "GiB", ""),
)


def _standard() -> dict[str, Unit]:
    units = {name: base(name) for name in (*_PHYSICAL, "bit")}
    units |= {"%": Unit(scale=Fraction(1, 100), text="%"), "ppm": Unit(scale=Fraction(1, 10**6), text="ppm")}
    for name, factor, definition, prefixes in _DERIVED:
        units[name] = read_unit(definition, units.get).named(name, Fraction(factor))
        units |= {p + name: units[name].named(p + name, Fraction(10) ** _PREFIXES[p]) for p in prefixes}
    return units


STANDARD = _standard()
PLAIN = Unit()
SECOND = STANDARD["s"]
