"""The base of every shared model."""

from pydantic import BaseModel, ConfigDict


class Schema(BaseModel):
    """Immutable, and blind to unknown fields, so that services of two versions can talk."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Written(Schema):
    """Written by a person, for whom an unknown field is a misspelling."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, populate_by_name=True)
