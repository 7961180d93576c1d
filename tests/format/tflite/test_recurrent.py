"""Recurrent ops against their equations. An op that is applied twice shows that it keeps its state."""

import numpy as np
import pytest
from graphs import RELU, TANH, Scale
from numpy.testing import assert_allclose

BATCH, TIME, INPUTS, UNITS = 2, 3, 5, 4


def normal(random, *shape):
    return random.normal(0, 0.5, shape).astype(np.float32)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


class Simple:
    def __init__(self, random):
        self.weights = [normal(random, UNITS, INPUTS), normal(random, UNITS, UNITS), normal(random, UNITS)]
        self.output = np.zeros((BATCH, UNITS))

    def operands(self, graph):
        return [*map(graph.constant, self.weights), graph.variable([BATCH, UNITS])]

    def step(self, x):
        self.output = np.tanh(x @ self.weights[0].T + self.output @ self.weights[1].T + self.weights[2])
        return self.output


class Lstm:
    """The gates are for input, forgetting, the cell and output."""

    def __init__(self, random, features=()):
        def per_gate(*shape, gates=range(4), feature=None):
            present = feature is None or feature in features
            return [normal(random, *shape) if present and (g or "coupled" not in features) else None for g in gates]

        self.width = 3 if "projection" in features else UNITS
        self.inputs, self.feedback, self.biases = per_gate(UNITS, INPUTS), per_gate(UNITS, self.width), per_gate(UNITS)
        self.peepholes = per_gate(UNITS, gates=(0, 1, 3), feature="peepholes")
        self.gains = per_gate(UNITS, feature="normalization")
        self.projection = [normal(random, 3, UNITS), normal(random, 3)] if "projection" in features else [None, None]
        self.output, self.memory = np.zeros((BATCH, self.width)), np.zeros((BATCH, UNITS))

    def weights(self, graph):
        return [*map(graph.constant, self.inputs + self.feedback + self.peepholes + self.biases + self.projection)]

    def states(self, graph):
        return [graph.variable(self.output.shape), graph.variable(self.memory.shape)]

    def gate(self, gate, x):
        sums = x @ self.inputs[gate].T + self.output @ self.feedback[gate].T
        if gate != 2 and self.peepholes[min(gate, 2)] is not None:
            sums += self.memory * self.peepholes[min(gate, 2)]
        if self.gains[gate] is not None:
            sums = (sums - sums.mean(1, keepdims=True)) / sums.std(1, keepdims=True) * self.gains[gate]
        return (np.tanh if gate == 2 else sigmoid)(sums + self.biases[gate])

    def step(self, x):
        forget = self.gate(1, x)
        admit = 1 - forget if self.inputs[0] is None else self.gate(0, x)
        self.memory = np.clip(forget * self.memory + admit * self.gate(2, x), -0.5, 0.5)
        hidden = self.gate(3, x) * np.tanh(self.memory)
        if self.projection[0] is not None:
            hidden = np.clip(hidden @ self.projection[0].T + self.projection[1], -0.75, 0.75)
        self.output = hidden
        return hidden


def over_time(cell, x, time_major=True, backward=False):
    steps = slice(None, None, -1 if backward else 1)
    outputs = np.stack([cell.step(row) for row in (x if time_major else x.swapaxes(0, 1))[steps]])[steps]
    return outputs if time_major else outputs.swapaxes(0, 1)


def sequence(random, time_major):
    return normal(random, *((TIME, BATCH) if time_major else (BATCH, TIME)), INPUTS)


def check_twice(graph, run, x, name, operands, options, compute, tolerance=1e-5):
    expected, given = [compute(), compute()], graph.input(x.shape)
    for values in expected:
        graph.op(name, [given, *operands], [graph.output(values.shape)], *options)
    assert_allclose(run(graph, x), expected, atol=tolerance)


def test_simple_step(graph, run, random):
    cell, x = Simple(random), normal(random, BATCH, INPUTS)
    check_twice(graph, run, x, "RNN", cell.operands(graph), [TANH], lambda: cell.step(x))


@pytest.mark.parametrize("time_major", [False, True])
def test_simple_sequence(graph, run, random, time_major):
    cell, x = Simple(random), sequence(random, time_major)
    name, options = "UNIDIRECTIONAL_SEQUENCE_RNN", [time_major, TANH]
    check_twice(graph, run, x, name, cell.operands(graph), options, lambda: over_time(cell, x, time_major))


def test_simple_sequence_with_integer_weights(graph, run, random):
    cell, x, scale = Simple(random), sequence(random, True), Scale(0.015)
    stored = [scale.store(matrix, "int8") for matrix in cell.weights[:2]]
    cell.weights[:2] = map(scale.real, stored)
    operands = [*(graph.constant(matrix, scale) for matrix in stored), graph.constant(cell.weights[2])]
    operands.append(graph.variable([BATCH, UNITS]))
    check_twice(graph, run, x, "UNIDIRECTIONAL_SEQUENCE_RNN", operands, [True, TANH], lambda: over_time(cell, x), 0.02)


def test_simple_both_ways(graph, run, random):
    cells, x = [Simple(random), Simple(random)], sequence(random, False)
    operands = [graph.input(x.shape), *cells[0].operands(graph), *cells[1].operands(graph), -1, -1, -1]
    graph.op("BIDIRECTIONAL_SEQUENCE_RNN", operands, [graph.output([BATCH, TIME, UNITS]) for _ in cells], False, TANH)
    assert_allclose(run(graph, x), [over_time(cells[i], x, False, backward=i) for i in (0, 1)], atol=1e-5)


@pytest.mark.parametrize("features", [(), ("coupled", "peepholes"), ("peepholes", "projection", "normalization")])
@pytest.mark.parametrize("time_major", [False, True, None], ids=["batch major", "time major", "one step"])
def test_lstm(graph, run, random, features, time_major):
    cell = Lstm(random, features)
    operands = [*cell.weights(graph), *cell.states(graph), *map(graph.constant, cell.gains)]
    if time_major is None:
        x = normal(random, BATCH, INPUTS)
        check_twice(graph, run, x, "LSTM", operands, [TANH, 0.5, 0.75], lambda: cell.step(x))
    else:
        x, options = sequence(random, time_major), [TANH, 0.5, 0.75, time_major]
        name = "UNIDIRECTIONAL_SEQUENCE_LSTM"
        check_twice(graph, run, x, name, operands, options, lambda: over_time(cell, x, time_major))


def test_lstm_both_ways(graph, run, random):
    cells, x = [Lstm(random, ["peepholes"]), Lstm(random, ["peepholes"])], sequence(random, True)
    operands = [*cells[0].weights(graph), *cells[1].weights(graph), *cells[0].states(graph), *cells[1].states(graph)]

    def merged():
        return np.concatenate([over_time(cells[i], x, backward=i) for i in (0, 1)], 2)

    check_twice(graph, run, x, "BIDIRECTIONAL_SEQUENCE_LSTM", operands + [-1] * 9, [TANH, 0.5, 0.0, True], merged)


def test_integer_lstm(graph, run, random):
    cell, x = Lstm(random), sequence(random, True)
    given, weights, result = Scale(0.012, 5), Scale(0.015), Scale(1 / 200, -3)
    biases, x = Scale(given.scale * weights.scale), given.store(x, "int8")
    matrices = [weights.store(matrix, "int8") for matrix in cell.inputs + cell.feedback]
    cell.inputs, cell.feedback = [*map(weights.real, matrices[:4])], [*map(weights.real, matrices[4:])]
    operands = [graph.input(x.shape, "int8", given), *(graph.constant(matrix, weights) for matrix in matrices)]
    operands += [-1] * 3 + [graph.constant(biases.store(bias, "int32"), biases) for bias in cell.biases] + [-1] * 2
    operands += [graph.variable([BATCH, UNITS], "int8", result), graph.variable([BATCH, UNITS], "int16", Scale(2**-12))]
    between = [graph.tensor([0], "int16", Scale(2**-12)) for _ in range(4)] + [graph.tensor([0], "int8", result)]
    output = graph.output([TIME, BATCH, UNITS], "int8", result)
    graph.op("UNIDIRECTIONAL_SEQUENCE_LSTM", operands + [-1] * 4, [output], TANH, 0.5, 0.0, True, intermediates=between)
    assert_allclose(result.real(run(graph, x)[0]), over_time(cell, given.real(x)), atol=result.scale)


@pytest.mark.parametrize(("zero", "expected"), [(100, 27), (0, 100), (-100, 27)])
def test_integer_lstm_saturates_before_its_projection_as_litert_does(graph, run, zero, expected):
    """The biases make a hidden value of -100 or 100 steps, on the side where the zero point should leave it room."""
    sign, step = (-1 if zero > 0 else 1), Scale(np.tanh(0.5) / 100)
    matrices = [graph.constant(np.int8([[weight]]), Scale(1)) for weight in [0] * 8 + [1]]
    biases = [graph.constant(np.int32([size * 7000]), Scale(0.001)) for size in (1, 1, sign, 1)]
    operands = [graph.input([1, 1], "int8", Scale(0.001)), *matrices[:8], -1, -1, -1, *biases, matrices[8], -1]
    operands += [graph.variable([1, 1], "int8", step), graph.variable([1, 1], "int16", Scale(2**-12)), *[-1] * 4]
    between = [graph.tensor([0], "int16", Scale(2**-12)) for _ in range(4)]
    between.append(graph.tensor([0], "int8", Scale(step.scale, zero)))
    graph.op("LSTM", operands, [graph.output([1, 1], "int8", step)], TANH, 0.5, intermediates=between)
    assert abs(run(graph, np.int8([[0]]))[0].item() - sign * expected) <= 1


def svdf_steps(x, features, times, bias):
    memory = np.zeros((BATCH, *times.shape))
    while True:
        memory = np.concatenate([memory[:, :, 1:], (x @ features.T)[:, :, None]], 2)
        yield (memory * times).reshape(BATCH, UNITS, -1).sum(2) + bias


def test_svdf(graph, run, random):
    x = normal(random, BATCH, INPUTS)
    weights = [normal(random, 2 * UNITS, INPUTS), normal(random, 2 * UNITS, TIME), normal(random, UNITS)]
    operands, steps = (
        [*map(graph.constant, weights), graph.variable([BATCH, 2 * UNITS * TIME])],
        svdf_steps(x, *weights),
    )
    check_twice(graph, run, x, "SVDF", operands, [2, RELU], lambda: np.maximum(next(steps), 0))


def test_integer_svdf(graph, run, random):
    given, state, result = Scale(0.012, 5), Scale(0.0002), Scale(0.02, -9)
    scales = [Scale(0.015), Scale(0.001), Scale(0.001 * state.scale)]
    shapes = [((UNITS, INPUTS), "int8"), ((UNITS, TIME), "int16"), ((UNITS,), "int32")]
    weights = [scale.store(normal(random, *shape), dtype) for scale, (shape, dtype) in zip(scales, shapes, strict=True)]
    x = given.store(normal(random, BATCH, INPUTS), "int8")
    operands = [graph.input(x.shape, "int8", given), *map(graph.constant, weights, scales)]
    operands.append(graph.variable([BATCH, UNITS * TIME], "int16", state))
    for _ in range(TIME):
        graph.op("SVDF", operands, [graph.output([BATCH, UNITS], "int8", result)], 1, RELU)
    steps = svdf_steps(given.real(x), *map(Scale.real, scales, weights))
    for output in run(graph, x):
        assert_allclose(result.real(output), next(steps), atol=result.scale)


def test_basic_lstm(graph, run, random):
    x, last, memory, weights, bias = (
        random.uniform(-1, 1, shape).astype(np.float32) for shape in [(2, 3), (2, 4), (2, 4), (16, 7), (16,)]
    )
    operands = [graph.input([2, 3]), graph.input([2, 4]), graph.constant(weights), graph.constant(bias)]
    outputs = [graph.output([2, 4]), graph.output([2, 4]), graph.tensor([2, 7]), graph.tensor([2, 16])]
    graph.op("LSTM", [*operands, graph.input([2, 4])], outputs, TANH, 0.0, 0.0, 1)
    admit, candidate, keep, show = np.split(np.hstack([x, last]) @ weights.T + bias, 4, axis=1)
    expected = np.tanh(candidate) / (1 + np.exp(-admit)) + memory / (1 + np.exp(-keep))
    output, state = run(graph, x, last, memory)
    assert_allclose(state, expected, atol=1e-5)
    assert_allclose(output, np.tanh(expected) / (1 + np.exp(-show)), atol=1e-5)
