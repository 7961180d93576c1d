"""Full-size image classifiers as .tflite files, for timing.

WORKLOADS maps a name to a function that returns the file's bytes. Needs TensorFlow with Keras 3 and
downloads nothing: the weights are seeded random numbers, and the batch-norm statistics are measured
on random pictures so that activations stay near 1 and the logits depend on the input.

Every model takes one 1x224x224x3 picture with values in [-1, 1] and returns 1x1000 logits.
The int8 models take and return int8.
"""

import tempfile
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

SIZE = 224


def pictures(count: int, seed: int) -> Any:
    """Random pictures in [-1, 1], from smooth patches of colour (first) to white noise (last)."""
    rng = np.random.default_rng(seed)
    coarse = rng.uniform(-1, 1, (count, 6, 6, 3))
    smooth = tf.image.resize(coarse, (SIZE, SIZE)).numpy()
    share = np.linspace(0.1, 1, count).reshape(-1, 1, 1, 1)
    return ((1 - share) * smooth + share * rng.uniform(-1, 1, smooth.shape)).astype(np.float32)


def build(application: Any) -> Any:
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    model = application(weights=None, input_shape=(SIZE, SIZE, 3), classifier_activation=None)
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            # A positive shift keeps most units active; without it a deep random network is chaotic.
            layer.gamma.assign(rng.uniform(0.3, 0.7, layer.gamma.shape))
            layer.beta.assign(rng.normal(0.6, 0.2, layer.beta.shape))
            layer.momentum = 0.0
            layer.epsilon = 1e-7
        elif isinstance(layer, keras.layers.Dropout):
            layer.rate = 0.0
        elif isinstance(layer, keras.layers.Rescaling):
            layer.scale = 1.0
    batch = pictures(8, seed=1)
    # With momentum 0, one pass in training mode stores this batch's statistics.
    logits = model(batch, training=True).numpy()
    head = model.layers[-1]
    gain = 1 / logits.std(axis=0).mean()
    head.kernel.assign(head.kernel * gain)
    head.bias.assign(-logits.mean(axis=0) * gain)
    return model


def converter_for(saved_model: object, samples: Any) -> Any:
    """To int8 if there are samples."""
    converter = tf.lite.TFLiteConverter.from_saved_model(str(saved_model), signature_keys=["serving_default"])
    if samples is not None:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: ([x[None]] for x in samples)
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    return converter


def convert(application: Any, int8: bool = False) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        spec = tf.TensorSpec((1, SIZE, SIZE, 3), tf.float32, name="picture")
        build(application).export(folder, input_signature=[spec], verbose=False)
        converter = converter_for(folder, pictures(8, seed=2) if int8 else None)
        if int8:
            converter.inference_input_type = converter.inference_output_type = tf.int8
        return bytes(converter.convert())


WORKLOADS = {
    "mobilenet_v2_f32": partial(convert, keras.applications.MobileNetV2),
    "mobilenet_v2_int8": partial(convert, keras.applications.MobileNetV2, int8=True),
    "resnet50_f32": partial(convert, keras.applications.ResNet50),
    "resnet50_int8": partial(convert, keras.applications.ResNet50, int8=True),
    "efficientnet_b0_f32": partial(convert, keras.applications.EfficientNetB0),
}
