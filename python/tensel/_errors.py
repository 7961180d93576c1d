"""How the library's diagnostics arrive."""

from collections.abc import Sequence


class Error(Exception):
    """A bad model, inputs of shapes that do not fit it, or a failed check. The text says where."""

    __module__ = "tensel"


class ModelWarning(UserWarning):
    """Something about a model that may change its results."""

    __module__ = "tensel"


def choose(parameter: str, word: str, choices: Sequence[str]) -> int:
    """The value of a C enumeration whose members the choices name in order."""
    if word not in choices:
        raise ValueError(f"{parameter} is {word!r}; expected one of {', '.join(choices)}")
    return choices.index(word)
