"""Sections that may be written as a bare name."""

from typing import Any, Literal

from pydantic import BeforeValidator, PlainValidator, TypeAdapter

from sim.inputs.errors import shown
from sim.inputs.model import Model


def count_or(word: str, count: Any) -> PlainValidator:
    """`Annotated` metadata for a whole number of the type `count`, or else one word."""

    def read(value: Any) -> Any:
        if not isinstance(value, str) or value.lstrip("-").isdigit():
            return TypeAdapter(count).validate_python(value)
        if value.casefold() != word:
            raise ValueError(f"expected a whole number or {word!r}, got {shown(value)}")
        return word

    return PlainValidator(read, json_schema_input_type=int | Literal[word])


def bare_name(model: type[Model], key: str) -> BeforeValidator:
    """`Annotated` metadata under which `text` stands for `{key: text}`."""
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, str) else value,
        json_schema_input_type=str | model,
    )
