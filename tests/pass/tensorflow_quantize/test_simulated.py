"""Fake quantization, against its definition."""

import numpy as np
import pytest

FLAG = "--quant-convert-simulated-quantization"


def fake_quantize(x, low, high, levels):
    step = (high - low) / levels
    zero = np.clip(np.round(-low / step), 0, levels)
    return (np.clip(np.round(x / step + zero), 0, levels) - zero) * step


@pytest.mark.parametrize(
    ("dialect", "low", "high", "attributes", "levels", "storage"),
    [
        ("quantfork", -0.7, 1.5, "num_bits = 8", 255, "u8:"),
        ("quantization", -1.0, 1.0, "num_bits = 8, is_signed = true, narrow_range = true", 254, "i8<-127:127>:"),
        ("quantfork", 0.5, 2.0, "num_bits = 5", 31, "u8<0:31>:"),
        ("quantfork", -3.0, -1.0, "num_bits = 16, is_signed = true", 65535, "i16:"),
    ],
)
def test_levels(graph, dialect, low, high, attributes, levels, storage):
    x = graph.normal(40)
    attributes += f", min = {low} : f32, max = {high} : f32"
    for found in graph.apply(graph.op(f"{dialect}.const_fake_quant", [graph.input(x)], [40], "f32", attributes), FLAG):
        np.testing.assert_allclose(found, fake_quantize(x.astype("f8"), low, high, levels), atol=1e-6)
    assert graph.ops == ["qcast", "dcast"] and f"{dialect}.qcast" in graph.text and f"uniform<{storage}" in graph.text


def per_axis(graph, x, axis):
    attributes = f"axis = {axis}, num_bits = 8, min = [-1.1 : f32, 0.0 : f32], max = [0.5 : f32, 2.0 : f32]"
    return graph.op("quantfork.const_fake_quant_per_axis", [graph.input(x)], x.shape, "f32", attributes)


def test_a_range_for_each_channel(graph):
    x = graph.normal(9, 2)
    for found in graph.apply(per_axis(graph, x, 1), FLAG):
        np.testing.assert_allclose(found, fake_quantize(x, np.array([-1.1, 0]), np.array([0.5, 2]), 255), atol=1e-6)


def test_ranges_must_fit_the_axis(graph):
    assert "for each entry along axis 0" in graph.refusal(per_axis(graph, graph.normal(9, 2), 0), FLAG)
