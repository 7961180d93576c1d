from collections.abc import Callable, Iterator
from typing import Any, Self

from tensel._arrays import Array

_Arrays = tuple[Array, ...]
_Sink = Callable[[bytes], object]
# A name, an element type and a shape.
_Tensor = tuple[bytes, int, tuple[int, ...] | None]

version: str
host_call_address: int

def list_formats() -> dict[str, str | None]: ...
def write_file(path: bytes, contents: bytes, /) -> None: ...

class Model:
    def __new__(
        cls,
        name: bytes,
        contents: bytes | None,
        entry: str | None,
        fetches: tuple[str, ...],
        platform_index: int | None,
        per_replica: bool,
        engine: int,
        fold: bool,
        threads: int,
        idle_workspaces: list[object],
        /,
    ) -> Self: ...
    def __call__(self, /, *inputs: object, **named_inputs: object) -> Any: ...
    def reset(self) -> None: ...
    def _signature(self) -> tuple[list[_Tensor], list[_Tensor]]: ...
    def _set_constant(self, position: int, value: Array, /) -> None: ...
    def _prepare(self, shapes: _Arrays, /) -> None: ...
    def _read_state(self) -> list[tuple[bytes, int, Array]] | None: ...
    def _write_state(self, values: dict[bytes, bytes], /) -> None: ...
    def _inspect(self, shapes: _Arrays | None, write: _Sink, /) -> None: ...
    def _convert(
        self,
        shapes: _Arrays | None,
        write: _Sink,
        format: int,
        folder: bytes,
        to_stablehlo: bool,
        explicit_state: bool,
        locations: bool,
        target_version: str | None,
        devices: str | None,
        /,
    ) -> None: ...
    def _export_c(
        self, shapes: _Arrays | None, prefix: str, source: _Sink, header: _Sink, weights: _Sink | None, /
    ) -> None: ...
    def _quantize(
        self,
        shapes: _Arrays | None,
        write: _Sink,
        format: int,
        folder: bytes,
        mode: int,
        samples: Iterator[_Arrays] | None,
        ranges: int,
        percentile: float,
        activation_bits: int,
        input_type: int,
        output_type: int,
        keep_float: tuple[str, ...],
        progress: Callable[[str, int, int], object] | None,
        report: _Sink | None,
        /,
    ) -> None: ...
