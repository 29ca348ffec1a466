"""From quantum state vectors to circuits."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ketsmith.synthesis.preparation import prepare

__all__ = ["prepare"]


def __getattr__(name: str) -> Any:
    # Lazy, so that a stage of the workflow imports only its own code.
    if name != "prepare":
        raise AttributeError(f"module 'ketsmith' has no attribute '{name}'")
    from ketsmith.synthesis.preparation import prepare

    return prepare
