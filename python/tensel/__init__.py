"""A tensor compiler and runtime: StableHLO, SavedModel, GraphDef and .tflite models as native code.

>>> model = tensel.load("model.mlir")
>>> y = model(x)
"""

from tensel._arrays import TensorSpec
from tensel._errors import Error, ModelWarning
from tensel._jit import jit
from tensel._model import Model, Outputs, load
from tensel._native import version as _version
from tensel._write import convert, export_c, quantize

__version__: str = _version
__all__ = ["Error", "Model", "ModelWarning", "Outputs", "TensorSpec", "convert", "export_c", "jit", "load", "quantize"]
