"""Writes the artifacts in this folder from their text. Needs jaxlib; the tests only read the results."""

from pathlib import Path

from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

ARTIFACTS = [("basic", "1.0.0"), ("basic", "1.16.0"), ("recent", "1.16.0"), ("squares", "1.0.0")]

folder = Path(__file__).parent
with mlir.make_ir_context() as context:
    # JAX does not load the quant dialect, but reading an artifact does.
    stablehlo.deserialize_portable_artifact(context, stablehlo.serialize_portable_artifact_str("", "1.0.0"))
    for name, version in ARTIFACTS:
        module = ir.Module.parse((folder / f"{name}.mlir").read_text())
        artifact = stablehlo.serialize_portable_artifact(module, version, allow_other_dialects=True)
        (folder / f"{name}-{version}.mlirbc").write_bytes(artifact)
