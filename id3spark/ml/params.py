"""Spark ML's params, getters and setters, made from the core's one description of them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pyspark.ml.param import Param, Params

from id3spark.core.errors import ID3Error, suggestion
from id3spark.core.params import Spec

T = TypeVar("T", bound=type)


class CheckedParams(Params):
    """Params that refuse an unknown name or a bad value with an ID3Error, as soon as it is given."""

    specs: Mapping[str, Spec]

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._defaultParamMap = {self.getParam(name): spec.default for name, spec in self.specs.items()}
        self.setParams(**params)

    def setParams(self, **params: Any) -> Self:
        """Set params by name."""
        for name, value in params.items():
            if name not in self.specs:
                raise ID3Error(f"{type(self).__name__} has no param {name!r}. {suggestion(name, self.specs)}")
            self._paramMap[self.getParam(name)] = self.specs[name].checked(name, value)
        return self

    def set(self, param: Param[Any], value: Any) -> None:
        """Set one param. Spark's own method would turn the ID3Error for a bad value into a ValueError."""
        self.setParams(**{self._resolveParam(param).name: value})

    def copy(self, extra: Mapping[Any, Any] | None = None) -> Self:
        """A copy with overrides, whose keys are params or their names. Other stages' params are skipped."""
        copied = super().copy()
        for key, value in (extra or {}).items():
            if not isinstance(key, Param):
                copied.setParams(**{key: value})
            elif key.parent == self.uid and key.name in self.specs:
                copied.setParams(**{key.name: value})
        return copied

    def given(self) -> dict[str, Any]:
        """The params that have been set, by name."""
        return {param.name: value for param, value in self._paramMap.items()}

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def with_params(specs: Mapping[str, Spec]) -> Callable[[T], T]:
    """Give a class a param, a getter and a setter for each spec."""

    def decorate(cls: Any) -> Any:
        cls.specs = specs
        for name, spec in specs.items():
            setattr(cls, name, Param(Params._dummy(), name, spec.doc, partial(spec.checked, name)))
            for verb, method in (("get", _getter(name)), ("set", _setter(name))):
                method.__name__ = verb + name[0].upper() + name[1:]
                method.__doc__ = f"{verb.capitalize()} {name}: {spec.doc}."
                setattr(cls, method.__name__, method)
        return cls

    return decorate


def _getter(name: str) -> Callable[..., Any]:
    return lambda self: self.getOrDefault(name)


def _setter(name: str) -> Callable[..., Any]:
    return lambda self, value: self.setParams(**{name: value})
