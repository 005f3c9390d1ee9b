"""The base of every typed table in a user's file.

The string under a setting is its entry in the manual's reference, which `docs/make_reference.py` writes. It may
end with "Default: …" where the value in the code is not what a user gets. A `Field`'s `description` is the advice
for a missing key.
"""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    # Validators are built on first use, so a process pays only for the models that it meets.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
