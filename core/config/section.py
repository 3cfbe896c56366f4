from msgspec import Struct


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of `stepwise.toml`. A mistyped option is an error, never a silent default."""
