"""What pydantic finds wrong with input, in plain words."""

from collections.abc import Mapping, Sequence
from typing import Any

MOST_FAULTS = 5

# By pydantic's type of error, or the start of it. Braces name a part of the error's context.
_WORDS = {
    "missing": "is missing",
    "extra_forbidden": "is not known here",
    "greater_than_equal": "must be at least {ge}",
    "greater_than": "must be more than {gt}",
    "less_than_equal": "must be at most {le}",
    "less_than": "must be less than {lt}",
    "string_too_short": "needs at least {min_length} characters",
    "string_too_long": "can have at most {max_length} characters",
    "too_short": "needs at least {min_length} entries",
    "too_long": "can have at most {max_length} entries",
    "literal_error": "must be {expected}",
    "enum": "must be {expected}",
    "json_": "is not valid JSON",
    "int_": "must be a whole number",
    "float_": "must be a number",
    "finite_number": "must be a finite number",
    "bool_": "must be true or false",
    "string_": "must be text",
    "list_": "must be a list",
    "tuple_": "must be a list",
    "dict_": "must be a JSON object",
    "model_": "must be a JSON object",
    "date": "must be a date and time, such as 2024-05-01T10:30:00Z",
    "timezone_aware": "needs a time zone, as in 2024-05-01T10:30:00Z",
}
_PATTERNS = {
    r"^[^\x00]*$": "cannot hold a null character",
    r"^#[0-9a-fA-F]{6}$": "must be a colour, such as #2e8b57",
    r"^[0-9a-zA-Z]?$": "must be one digit, or one letter from a to z",
    r"^\d{1,3}(,\d{1,3}){0,2}$": "must be up to three percentages, such as 80,10,10",
    r"^(https?://[^/\s?#]+(/[\w./~-]*)?)?$": "must be an address, such as https://example.org/label",
}
# Where a field takes several types, the location also names the type that was tried.
_TYPES = {"str", "int", "float", "bool", "constrained-str", "constrained-int", "constrained-float"}


def in_plain_words(faults: Sequence[Mapping[str, Any]]) -> str:
    """A sentence for each of a `ValidationError`'s first `errors()`."""
    sentences = dict.fromkeys(map(_sentence, faults[:MOST_FAULTS]))
    return " ".join(f"{each[0].upper()}{each[1:].removesuffix('.')}." for each in sentences)


def _sentence(fault: Mapping[str, Any]) -> str:
    kind, context = fault["type"], fault.get("ctx", {})
    # The location of broken JSON is a position in its text.
    place = _place(() if kind == "json_invalid" else fault["loc"])
    if kind == "value_error":  # raised by a validator of ours, in words of its own
        return f"{place}: {context['error']}" if place else str(context["error"])
    if kind == "string_pattern_mismatch":
        words = _PATTERNS.get(context["pattern"], "is not written in the way that it must be")
    elif context.get("min_length") == 1:
        words = "cannot be empty"
    else:
        shown = {name: _shown(value) for name, value in context.items()}
        known = (words for start, words in _WORDS.items() if kind.startswith(start))
        words = next(known, "is not valid").format_map(shown)
    return f"{place or 'the request'} {words}"


def _place(location: Sequence[str | int]) -> str:
    """Such as: “sample” in entry 3 of “labels”."""
    place = ""
    for step in location:
        if isinstance(step, int):
            place = f"entry {step + 1}" + (place and f" of {place}")
        elif step not in _TYPES and "[" not in step:
            place = f"“{step[:80]}”" + (place and f" in {place}")
    return place


def _shown(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,}".removesuffix(".0")
    return str(value).replace("'", '"')
