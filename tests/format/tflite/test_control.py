"""Loops, branches, variables, look-ups and random numbers."""

import numpy as np
import pytest
from graphs import integers
from numpy.testing import assert_allclose, assert_array_equal


def test_loop(graph, run):
    test, body = graph.model.graph(), graph.model.graph()
    test.op("LESS", [test.input([]), test.constant(np.float32(100).reshape(()))], [test.output([], "bool")])
    body.op("MUL", [body.input([]), body.constant(np.float32(3).reshape(()))], [body.output([])])
    graph.op("WHILE", [graph.input([])], [graph.output([])], test.index, body.index)
    assert run(graph, np.array(2, np.float32)) == [162]


@pytest.mark.parametrize(("condition", "expected"), [(True, [6, 8]), (False, [9, 16])])
def test_branch(graph, run, condition, expected):
    for name in ("ADD", "MUL"):
        branch = graph.model.graph()
        branch.op(name, [branch.input([-1])] * 2, [branch.output([-1])])
    graph.op("IF", [graph.input([1], "bool"), graph.input([2])], [graph.output([2])], 1, 2)
    assert_array_equal(run(graph, np.array([condition]), np.float32([3, 4]))[0], expected)


def handle(graph):
    resource = graph.tensor([], "resource")
    graph.op("VAR_HANDLE", [], [resource], "", "total")
    return resource


@pytest.mark.parametrize("size", [2, 5000], ids=["folded", "computed"])
def test_variable_is_initialized_once(graph, run, size):
    start, x = graph.model.graph(), np.arange(size, dtype=np.float32)
    doubled = start.tensor([size])
    start.op("ADD", [start.constant(x)] * 2, [doubled])
    start.op("ASSIGN_VARIABLE", [handle(start), doubled], [])

    graph.op("CALL_ONCE", [], [], start.index)
    total, before, after = handle(graph), graph.output([size]), graph.tensor([size])
    graph.op("READ_VARIABLE", [total], [before])
    graph.op("ADD", [before, graph.input([size])], [after])
    graph.op("ASSIGN_VARIABLE", [total, after], [])
    graph.op("READ_VARIABLE", [total], [graph.output([size])])
    assert_array_equal(run(graph, x), [2 * x, 3 * x])


def test_hashtable_lookup(graph, run):
    operands = [
        graph.input([3], "int32"),
        graph.constant(integers([-5, 2, 40])),
        graph.constant(np.float32([[1], [2], [3]])),
    ]
    graph.op("HASHTABLE_LOOKUP", operands, [graph.output([3, 1]), graph.output([3], "uint8")])
    rows, hits = run(graph, integers([40, 7, -5]))
    assert rows.tolist() == [[3], [0], [1]] and hits.tolist() == [1, 0, 1]


@pytest.mark.parametrize(("combiner", "divisors"), [(0, [1, 1, 1]), (1, [7, 1, 2]), (2, [5, 1, 2])])
def test_sparse_embedding(graph, run, combiner, divisors):
    constants = [
        integers([[0, 0], [0, 1], [2, 0]]),
        integers([3, 2]),
        np.float32([3, 4, 2]),
        np.float32([[1, 2], [10, 20]]),
    ]
    operands = [graph.input([3], "int32"), *map(graph.constant, constants)]
    graph.op("EMBEDDING_LOOKUP_SPARSE", operands, [graph.output([3, 2])], combiner)
    sums = np.array([[34, 68], [0, 0], [20, 40]])
    assert_allclose(run(graph, integers([1, 0, 1]))[0], sums / np.c_[divisors], rtol=1e-6)


def test_random_numbers_have_their_distributions(graph, run):
    count, seeds = 4001, (np.int64(3), np.int64(4))
    for name in ("RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL"):
        graph.op(name, [graph.constant(integers([count]))], [graph.output([count])], *seeds)
    operands = [graph.constant(np.log(np.float32([[1, 6, 3]]))), graph.constant(integers(count))]
    graph.op("MULTINOMIAL", operands, [graph.output([1, count], "int64")], *seeds)
    uniform, normal, classes = run(graph)
    assert uniform.min() >= 0 and uniform.max() < 1
    assert_allclose([uniform.mean(), uniform.var(), normal.mean(), normal.std()], [1 / 2, 1 / 12, 0, 1], atol=0.05)
    assert_allclose(np.bincount(classes[0]) / count, [0.1, 0.6, 0.3], atol=0.03)
