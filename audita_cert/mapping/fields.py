"""How a route fills one field of a kind: from which value, in which unit, and with what if there is none."""

import re
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

from audita_cert.common.spelling import suggest
from audita_cert.common.values import encode_field
from audita_cert.mapping.templates import View
from audita_cert.mapping.times import Style, read_time
from audita_cert.mapping.values import Absent, Cell, Unreadable, as_number, as_text, as_truth, folded
from audita_check.encoding import SECOND, Json
from audita_check.errors import InputError, quoted
from audita_check.registry.expressions import LISTS, Field

OPTIONS: dict[str, type] = {"from": object, "unit": str, "default": object, "optional": bool, "values": dict}
PLACES = 30
"""A number is rounded to so many decimals if it has more, as 1 km/h has in m/s."""
_PLAIN = re.compile(rf"-?[0-9]{{1,{PLACES}}}(\.[0-9]{{1,{PLACES}}})?")


def template_of(spec: Any) -> Any:
    return spec.get("from") if isinstance(spec, dict) else spec


class Filler:
    """Raises `InputError` at once if the mapping can never fill the field."""

    def __init__(self, kind: str, field: Field, spec: Any, style: Style, offset: int) -> None:
        options: Mapping[str, Any] = spec if isinstance(spec, dict) else {"from": spec}
        self._kind, self._field, self._style, self._offset = kind, field, style, offset
        self._template, self._default = options.get("from"), options.get("default")
        self._optional = options.get("optional", False)
        self._values = {folded(key): value for key, value in options.get("values", {}).items()}
        self._factor = _factor(options["unit"], field) if "unit" in options else 1
        self._is_plain = field.type == "number" and self._factor == 1
        for constant in (self._default, *self._values.values()):
            if constant is not None:
                self._encode(constant)

    def fill(self, view: View) -> Json:
        """The value as it is signed, or None where it is unknown and the mapping allows that."""
        try:
            if self._template is None:
                raise Absent("nothing gives it", "give it a `from`")
            value = view.value(self._template, self._default)
        except Absent:
            if self._default is not None:
                return self._encode(self._default)
            if self._optional:
                return None
            raise
        if self._values:
            if (key := folded(as_text(value))) not in self._values:
                raise Unreadable(f"{quoted(key)} is not among its `values`", suggest(key, self._values, "values"))
            value = self._values[key]
        return self._encode(value)

    def _encode(self, value: Any) -> Json:
        # A fleet sends thousands of plain numbers a second, and exact fractions are slow.
        if self._is_plain and isinstance(value, Decimal | int) and (plain := _PLAIN.fullmatch(str(value))):
            text = plain[0].rstrip("0").rstrip(".") if plain[1] else plain[0]
            return "0" if text == "-0" else text
        if (type := self._field.type) in LISTS:
            if isinstance(value, Cell):
                value = [item.strip() for item in value.replace(";", ",").split(",")]
            value = [self._typed(LISTS[type], item) for item in value] if isinstance(value, list) else value
        else:
            value = self._typed(type, value)
        try:
            return encode_field(self._kind, self._field, value)
        except InputError as error:
            raise Unreadable(error.message, error.help) from None

    def _typed(self, type: str, value: Any) -> Any:
        if value is None:
            raise Unreadable("an item of the list is null", "correct the source")
        if type == "time":
            return Fraction(read_time(value, self._style).time + self._offset, SECOND)
        if type != "number":
            return as_truth(value) if type == "bool" else as_text(value)
        number = Decimal(as_number(value))
        if not number.is_finite() or number.adjusted() > 40:
            raise Unreadable("the number is beyond all range", "correct the source")
        return round(Fraction(number) * self._factor, PLACES) if number.adjusted() > -2 * PLACES else 0


def _factor(unit: str, field: Field) -> Fraction:
    """From the source's unit to the field's."""
    from audita_dsl.compiler.units import STANDARD, UnknownUnit, read_unit  # The compiler is slow to load.

    if unit == field.unit:
        return Fraction(1)
    try:
        given = read_unit(unit.replace("\u00b5", "u").replace("\u03bc", "u"), STANDARD.get)
    except UnknownUnit as unknown:
        raise InputError(f"there is no unit {quoted(unknown.name)}", suggest(unknown.name, STANDARD, "units")) from None
    try:
        declared = read_unit(field.unit, STANDARD.get) if field.unit else None
    except UnknownUnit:
        declared = None
    if declared is None or declared.powers != given.powers:
        help = "declare the field in the source's unit, or in one that measures the same"
        raise InputError(f"{quoted(unit)} cannot be converted to {quoted(field.unit or field.type)}", help)
    return given.scale / declared.scale
