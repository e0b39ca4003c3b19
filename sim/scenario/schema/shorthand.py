"""Sections that may be written as a bare name."""

from pydantic import BeforeValidator

from sim.inputs.model import Model


def bare_name(model: type[Model], key: str) -> BeforeValidator:
    """`Annotated` metadata under which `text` stands for `{key: text}`."""
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, str) else value,
        json_schema_input_type=str | model,
    )
