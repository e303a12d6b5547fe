"""A trainable hard-attention transformer. Needs the `torch` extra."""

from importlib.util import find_spec

if find_spec("torch") is None:
    raise ModuleNotFoundError("uhaverify.torch needs: pip install 'uhaverify[torch]'", name="torch")

from uhaverify.torch.initial import untrained
from uhaverify.torch.module import HardTransformer

__all__ = ["HardTransformer", "untrained"]
