"""A rig's table for a device whose `type` names a plug-in: a module with `connect`, and perhaps `SETTINGS`."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import ConfigDict, Field, create_model

from . import plugins
from .model import Model
from .toml import read_settings

Baud = Annotated[int, Field(ge=50, le=4_000_000)]


class DeviceTable(Model):
    """It takes any further key, so that a journal opens where the plug-in is not installed. `read` checks them."""

    model_config = ConfigDict(extra="allow")
    group: ClassVar[plugins.Group]
    type: str
    """The kind of device."""

    @classmethod
    def read(cls, table: "DeviceTable", key: str) -> Self:
        """Return the table as its plug-in's own settings, or raise its problems. `key` is its place in the file."""
        plugin = plugins.load(cls.group, table.type)
        with plugins.blamed(cls.group, table.type):
            settings = getattr(plugin, "SETTINGS", cls)
            if not (hasattr(plugin, "connect") and issubclass(settings, cls)):
                raise TypeError(f"it must be a module with `connect`, and any `SETTINGS` must extend {cls.__name__}")
            strict = create_model(settings.__name__, __base__=settings, __cls_kwargs__={"extra": "forbid"})
            return read_settings(table.as_written(), strict, key)

    def as_written(self) -> dict[str, Any]:
        """Return the table as a file would hold it."""
        return self.model_dump(mode="json", by_alias=True, round_trip=True)
