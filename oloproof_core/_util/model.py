"""The base of every typed result and setting."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    # Building a model's validator on first use keeps unused ones out of start-up.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
