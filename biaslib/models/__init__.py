"""Language models behind a cache. Nothing here imports torch until there is work to do."""

from biaslib.models.model import Model, load_model
from biaslib.models.specs import ModelSpec, load_models

__all__ = ["Model", "ModelSpec", "load_model", "load_models"]
