"""Keras models as SavedModels, for timing.

WORKLOADS maps a name to a function that writes the SavedModel into a folder and returns seeded inputs by name. Needs
TensorFlow with Keras 3 and downloads nothing. The image classifiers are those of tflite_workloads.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from bench.tflite_workloads import build, pictures


def export(model: Any, name: str, example: Any, folder: Path) -> dict[str, Any]:
    model.export(str(folder), input_signature=[tf.TensorSpec(example.shape, tf.float32, name=name)], verbose=False)
    return {name: example}


def classifier(application: Any, folder: Path) -> dict[str, Any]:
    return export(build(application), "picture", pictures(1, seed=3), folder)


def lstm(folder: Path) -> dict[str, Any]:
    """Two layers of 256 units over 100 steps of 64 features."""
    keras.utils.set_random_seed(0)
    frames = np.random.default_rng(0).normal(size=(1, 100, 64)).astype(np.float32)
    layers = [keras.layers.LSTM(256, return_sequences=True), keras.layers.LSTM(256), keras.layers.Dense(10)]
    return export(keras.Sequential([keras.Input(frames.shape[1:]), *layers]), "frames", frames, folder)


WORKLOADS: dict[str, Callable[[Path], dict[str, Any]]] = {
    "keras_mobilenet_v2": partial(classifier, keras.applications.MobileNetV2),
    "keras_resnet50": partial(classifier, keras.applications.ResNet50),
    "keras_efficientnet_b0": partial(classifier, keras.applications.EfficientNetB0),
    "keras_lstm": lstm,
}
