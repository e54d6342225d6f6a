"""Users' files, pinned public data, and the starter sets that ship with the package."""

from biaslib.data.tables import read_table

__all__ = ["read_table"]
