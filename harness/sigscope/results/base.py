from typing import Literal

from pydantic import BaseModel, ConfigDict

Op = Literal["keygen", "sign", "verify"]
OPS: tuple[Op, ...] = ("keygen", "sign", "verify")


class Entry(BaseModel):
    """A part of a result file. Fields that this release does not know are kept, not dropped."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)


class Row(Entry):
    """Names its machine, build and run, so that it keeps its meaning when files are merged."""

    machine: str | None = None
    build: str | None = None
    run: str | None = None
