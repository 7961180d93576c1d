"""Hash tables, and locality-sensitive hashing."""

import numpy as np
import pytest
from graphs import integers
from numpy.testing import assert_array_equal

SPARSE, DENSE = 1, 2


@pytest.mark.usefixtures("beyond_litert")
def test_table_is_filled_once_and_shared_by_its_number(graph, run):
    setup = graph.model.graph()
    handles = [g.tensor([1], "resource") for g in (graph, setup)]
    setup.op("HASHTABLE", [], [handles[1]], 7)
    for values in ([1, 2, 3], [4, 5, 6]):
        entries = [setup.constant(np.int64([50, -9, 1 << 40])), setup.constant(np.float32(values))]
        setup.op("HASHTABLE_IMPORT", [handles[1], *entries], [])
    graph.op("CALL_ONCE", [], [], setup.index)
    graph.op("HASHTABLE", [], [handles[0]], 7)
    operands = [handles[0], graph.input([2, 2], "int64"), graph.constant(np.float32([-1]))]
    graph.op("HASHTABLE_FIND", operands, [graph.output([2, 2])])
    graph.op("HASHTABLE_SIZE", [handles[0]], [graph.output([1], "int64")])
    found, size = run(graph, np.int64([[1 << 40, 0], [-9, 50]]))
    assert found.tolist() == [[3, -1], [2, 1]] and size.tolist() == [3]


# What LiteRT gives for rows of each of the lengths that the hash treats differently.
@pytest.mark.parametrize(
    ("length", "signatures"),
    [
        (2, [1150, 8009]),
        (8, [3344, 4680]),
        (20, [2207, 6264]),
        (44, [1810, 6906]),
        (124, [3883, 5196]),
        (150, [1641, 7811]),
    ],
)
def test_projection(graph, run, length, signatures):
    x = (np.arange(3 * length) * 37).astype(np.uint8).reshape(3, length)
    seeds = graph.constant(np.linspace(0.1, 5, 24, dtype=np.float32).reshape(2, 12))
    operands = [seeds, graph.input(x.shape, "uint8"), graph.constant(np.float32([0.5, -1, 2]))]
    graph.op("LSH_PROJECTION", operands, [graph.output([2], "int32")], SPARSE)
    graph.op("LSH_PROJECTION", operands, [graph.output([24], "int32")], DENSE)
    sparse, dense = run(graph, x)
    assert sparse.tolist() == signatures
    assert_array_equal(dense.reshape(2, 12), integers(signatures)[:, None] >> np.arange(12)[::-1] & 1)
