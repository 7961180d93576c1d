"""Writes small StableHLO programs for the quantizer."""

import numpy as np


class Value:
    def __init__(self, name, shape, element="f32"):
        self.name, self.shape, self.element = name, tuple(shape), element

    @property
    def type(self):
        return f"tensor<{''.join(f'{size}x' for size in self.shape)}{self.element}>"


class Program:
    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)
        self.inputs, self.lines = [], []

    def input(self, name, *shape, element="f32"):
        self.inputs.append(Value(f"%{name}", shape, element))
        return self.inputs[-1]

    def op(self, name, operands, shape=None, attributes="", element="f32", region="", layer=None):
        result = Value(f"%v{len(self.lines)}", operands[0].shape if shape is None else shape, element)
        names, types = (", ".join(getattr(x, field) for x in operands) for field in ("name", "type"))
        location = f' loc("{layer}"("net.py":{len(self.lines) + 1}:3))' if layer else ""
        call = f'"stablehlo.{name}"({names}) {region} {{{attributes}}}'
        self.lines.append(f"{result.name} = {call} : ({types}) -> {result.type}{location}")
        return result

    def constant(self, array):
        array = np.asarray(array, np.float32)
        value = f'value = dense<"0x{array.tobytes().hex()}"> : {Value("", array.shape).type}'
        return self.op("constant", [], array.shape, value)

    def spread(self, array, like):
        """A number, or a vector along the last axis."""
        small = array if isinstance(array, Value) else self.constant(array)
        axes = f": {len(like.shape) - 1}" if small.shape else ""
        return self.op("broadcast_in_dim", [small], like.shape, f"broadcast_dimensions = array<i64{axes}>")

    def binary(self, name, x, y, layer=None):
        return self.op(name, [x, y if isinstance(y, Value) else self.spread(y, x)], layer=layer)

    def relu(self, x):
        return self.binary("maximum", x, 0)

    def weights(self, *shape):
        return self.random.normal(size=shape).astype(np.float32) / np.float32(np.sqrt(np.prod(shape[:-1])))

    def matmul(self, x, weights, layer=None):
        weights = weights if isinstance(weights, Value) else self.constant(weights)
        axes = f"lhs_contracting_dimensions = [{len(x.shape) - 1}], rhs_contracting_dimensions = [0]"
        attributes = f"dot_dimension_numbers = #stablehlo.dot<{axes}>"
        return self.op("dot_general", [x, weights], x.shape[:-1] + weights.shape[1:], attributes, layer=layer)

    def dense(self, x, size, layer=None):
        product = self.matmul(x, self.weights(x.shape[-1], size), layer)
        return self.binary("add", product, self.random.normal(0, 0.1, size))

    def convolve(self, x, features, stride=1, groups=1, padding=1, layer=None):
        """3x3."""
        attributes = (
            "dimension_numbers = #stablehlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>, batch_group_count = 1,"
            f"feature_group_count = {groups}, padding = dense<{padding}> : tensor<2x2xi64>,"
            f"window_strides = array<i64: {stride}, {stride}>"
        )
        shape = (x.shape[0], *((size + 2 * padding - 3) // stride + 1 for size in x.shape[1:3]), features)
        weights = self.constant(self.weights(3, 3, x.shape[-1] // groups, features))
        return self.op("convolution", [x, weights], shape, attributes, layer=layer)

    def batch_norm(self, x):
        features = x.shape[-1]
        statistics = [self.constant(self.random.uniform(0.3, 1.5, features)) for _ in range(4)]
        attributes = f"epsilon = 1.0e-3 : f32, feature_index = {len(x.shape) - 1}"
        return self.op("batch_norm_inference", [x, *statistics], attributes=attributes)

    def fold(self, name, combiner, x, initial, shape, attributes):
        scalar = "tensor<f32>"
        region = (
            f"({{ ^bb0(%p: {scalar}, %q: {scalar}): %r = stablehlo.{combiner} %p, %q : {scalar}\n"
            f"stablehlo.return %r : {scalar} }})"
        )
        return self.op(name, [x, self.constant(initial)], shape, attributes, region=region)

    def max_pool(self, x):
        window = "window_dimensions = array<i64: 1, 2, 2, 1>, window_strides = array<i64: 1, 2, 2, 1>"
        shape = (x.shape[0], x.shape[1] // 2, x.shape[2] // 2, x.shape[3])
        return self.fold("reduce_window", "maximum", x, -np.inf, shape, window)

    def softmax(self, x):
        """Of a matrix."""

        def across_rows(combiner, value, initial):
            rows = self.fold("reduce", combiner, value, initial, x.shape[:1], "dimensions = array<i64: 1>")
            return self.op("broadcast_in_dim", [rows], x.shape, "broadcast_dimensions = array<i64: 0>")

        powers = self.op("exponential", [self.binary("subtract", x, across_rows("maximum", x, -np.inf))])
        return self.binary("divide", powers, across_rows("add", powers, 0))

    def concatenate(self, *parts):
        shape = (*parts[0].shape[:-1], sum(part.shape[-1] for part in parts))
        return self.op("concatenate", parts, shape, f"dimension = {len(shape) - 1}")

    def reshape(self, x, *shape):
        return self.op("reshape", [x], shape)

    def pair(self, x, element):
        stored = self.op("uniform_quantize", [x], element=f"!quant.uniform<{element}>")
        return self.op("uniform_dequantize", [stored])

    def scan(self, steps, state, step):
        """The last state after `state = step(row, state)` for each row of `steps`."""
        index = "tensor<i32>"
        self.lines += [
            f"%zero = stablehlo.constant dense<0> : {index}",
            f"%loop:2 = stablehlo.while(%i = %zero, %state = {state.name}) : {index}, {state.type} cond {{",
            f"%count = stablehlo.constant dense<{steps.shape[0]}> : {index}",
            f"%more = stablehlo.compare LT, %i, %count : ({index}, {index}) -> tensor<i1>",
            "stablehlo.return %more : tensor<i1> } do {",
        ]
        starts = [Value(name, (), "i32") for name in ("%i", "%zero")]
        width = steps.shape[1]
        row = self.op("dynamic_slice", [steps, *starts], (1, width), f"slice_sizes = array<i64: 1, {width}>")
        result = step(row, Value("%state", state.shape))
        self.lines += [
            f"%one = stablehlo.constant dense<1> : {index}",
            f"%next = stablehlo.add %i, %one : {index}",
            f"stablehlo.return %next, {result.name} : {index}, {result.type} }}",
        ]
        return Value("%loop#1", state.shape)

    def text(self, *results):
        arguments = ", ".join(f'{x.name}: {x.type} loc("{x.name[1:]}")' for x in self.inputs)
        names, types = (", ".join(getattr(x, field) for x in results) for field in ("name", "type"))
        return "\n".join(
            [f"func.func @main({arguments}) -> ({types}) {{", *self.lines, f"return {names} : {types}", "}"]
        )
