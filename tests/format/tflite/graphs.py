"""Builds small .tflite files. Numbers are those of TensorFlow Lite's schema."""

from dataclasses import dataclass

import numpy as np
from flat import flatbuffer

TYPES = {"float32": 0, "float16": 1, "int32": 2, "uint8": 3, "int64": 4, "bool": 6, "int16": 7, "int8": 9}
TYPES |= {"resource": 13, "int4": 17}
SAME, VALID = 0, 1
NONE, RELU, RELU6, TANH = 0, 1, 3, 4

# Each op's code, and the tag of its options. Tags of the second union are negative.
OPS = {
    "ADD": (0, 11), "AVERAGE_POOL_2D": (1, 5), "CONCATENATION": (2, 10), "CONV_2D": (3, 1), "DEPTHWISE_CONV_2D": (4, 2),
    "DEQUANTIZE": (6, 0), "EMBEDDING_LOOKUP": (7, 0), "FULLY_CONNECTED": (9, 8), "HASHTABLE_LOOKUP": (10, 0),
    "LOGISTIC": (14, 0), "LSTM": (16, 14), "MAX_POOL_2D": (17, 5), "MUL": (18, 21), "RESHAPE": (22, 17), "RNN": (24, 7),
    "SOFTMAX": (25, 9), "SVDF": (27, 6), "TANH": (28, 0), "SKIP_GRAM": (30, 0), "CUSTOM": (32, 0),
    "EMBEDDING_LOOKUP_SPARSE": (33, 20), "PAD": (34, 0), "UNIDIRECTIONAL_SEQUENCE_RNN": (35, 31),
    "SPACE_TO_BATCH_ND": (38, 0), "MEAN": (40, 27), "SUB": (41, 28), "UNIDIRECTIONAL_SEQUENCE_LSTM": (44, 71),
    "BIDIRECTIONAL_SEQUENCE_RNN": (46, 70), "BIDIRECTIONAL_SEQUENCE_LSTM": (52, 69), "LESS": (58, 0),
    "TRANSPOSE_CONV": (67, 49), "FILL": (94, 0), "QUANTIZE": (114, 0), "IF": (118, 92), "WHILE": (119, 93),
    "DENSIFY": (124, 0), "BATCH_MATMUL": (126, 101), "CALL_ONCE": (129, 103), "VAR_HANDLE": (142, 111),
    "READ_VARIABLE": (143, 0), "ASSIGN_VARIABLE": (144, 0), "RANDOM_STANDARD_NORMAL": (146, 114),
    "RANDOM_UNIFORM": (148, 114), "MULTINOMIAL": (149, 114), "STABLEHLO_ADD": (163, 0),
    "STABLEHLO_REDUCE_WINDOW": (198, -13), "STABLEHLO_GATHER": (201, -16), "STABLEHLO_COMPOSITE": (206, -21),
    "LSH_PROJECTION": (15, 4), "HASHTABLE": (136, 107), "HASHTABLE_FIND": (137, 0), "HASHTABLE_IMPORT": (138, 0),
    "HASHTABLE_SIZE": (139, 0), "RELU6": (21, 0), "RELU_N1_TO_1": (20, 0), "LEAKY_RELU": (98, 75), "EXP": (47, 0),
    "RSQRT": (76, 0), "HARD_SWISH": (117, 0), "GELU": (150, 116),
}  # fmt: skip


def integers(values):
    return np.array(values, np.int32)


def stored(random, shape, dtype):
    limits = np.iinfo(dtype)
    return random.integers(limits.min + 1, limits.max, shape, dtype, endpoint=True)


def assert_close(found, expected):
    """Of stored integers, whose rounding may differ by one step."""
    assert found.dtype == expected.dtype and found.shape == expected.shape
    assert np.abs(found.astype(int) - expected).max() <= 1
    assert len(np.unique(expected)) > 2


@dataclass
class Scale:
    """real = (stored - zero) * scale"""

    scale: object
    zero: int = 0
    axis: int = 0

    def table(self):
        scales = np.atleast_1d(np.float32(self.scale))
        return {2: scales, 3: np.full(len(scales), self.zero, np.int64), 6: self.axis}

    def real(self, stored):
        shape = [-1 if axis == self.axis else 1 for axis in range(stored.ndim)]
        return (stored.astype(np.float64) - self.zero) * np.reshape(np.float32(self.scale), shape)

    def store(self, real, dtype):
        limits = np.iinfo(dtype)
        return np.clip(np.round(real / np.float32(self.scale)) + self.zero, limits.min, limits.max).astype(dtype)


class Graph:
    def __init__(self, model):
        self.model, self.index = model, len(model.graphs)
        self.tensors, self.inputs, self.outputs, self.operators = [], [], [], []

    def tensor(self, shape, dtype="float32", scale=None, data=None, name=None, fields=None):
        if data is not None:
            self.model.buffers.append({0: data})
        self.tensors.append(
            {
                0: integers([1 if size < 0 else size for size in shape]),
                1: TYPES[str(dtype)],
                2: 0 if data is None else len(self.model.buffers) - 1,
                3: name or f"tensor{len(self.tensors)}",
                4: scale and scale.table(),
                7: integers(shape) if -1 in shape else None,
                8: True,
                **(fields or {}),
            }
        )
        return len(self.tensors) - 1

    def input(self, *details, **named):
        self.inputs.append(self.tensor(*details, **named))
        return self.inputs[-1]

    def output(self, *details, **named):
        self.outputs.append(self.tensor(*details, **named))
        return self.outputs[-1]

    def variable(self, *details):
        return self.tensor(*details, fields={5: True})

    def constant(self, array, scale=None):
        return -1 if array is None else self.tensor(array.shape, array.dtype, scale, array.tobytes())

    def op(self, name, inputs, outputs, *options, custom=None, intermediates=None):
        """`options` are the fields of the op's table. An unknown name is that of a custom op."""
        code, tag = OPS.get(name, OPS["CUSTOM"])
        self.model.codes.append({0: min(code, 127), 1: None if name in OPS else name, 3: code if code > 100 else None})
        union = {} if tag == 0 else {3 if tag > 0 else 11: abs(tag), 4 if tag > 0 else 12: dict(enumerate(options))}
        fields = {0: len(self.model.codes) - 1, 1: integers(inputs), 2: integers(outputs), 5: custom}
        self.operators.append({**fields, **union, 8: intermediates and integers(intermediates)})


class Model:
    def __init__(self):
        self.graphs, self.buffers, self.codes, self.signatures = [], [{}], [], []

    def graph(self):
        self.graphs.append(Graph(self))
        return self.graphs[-1]

    def signature(self, key, graph, inputs, outputs):
        aliases = [[{0: name, 1: tensor} for name, tensor in side.items()] for side in (inputs, outputs)]
        self.signatures.append({0: aliases[0], 1: aliases[1], 2: key, 4: graph.index})

    def contents(self):
        graphs = [{0: g.tensors, 1: integers(g.inputs), 2: integers(g.outputs), 3: g.operators} for g in self.graphs]
        return flatbuffer(b"TFL3", {0: 3, 1: self.codes, 2: graphs, 4: self.buffers, 7: self.signatures})
