"""Exporting names without importing them, so that `--version` and the parser processes start quickly."""

from collections.abc import Callable
from importlib import import_module


def on_first_use(package: str, modules: dict[str, str]) -> Callable[[str], object]:
    """A module-level `__getattr__` (PEP 562) for names that live in `modules`."""

    def find(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(modules[name]), name)

    return find
