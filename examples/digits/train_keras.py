"""Trains a digit classifier in Keras, and writes it beside this file as saved_model/ and as the GraphDef frozen.pb.

Needs `pip install tensorflow scikit-learn`. The data, and the images that are held out, are those of train.py.
"""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from sklearn.datasets import load_digits
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

HERE = Path(__file__).resolve().parent
HELD_OUT = 360


def main() -> None:
    keras.utils.set_random_seed(0)
    data = load_digits()
    order = np.random.default_rng(0).permutation(len(data.images))
    images, labels = data.images[order].astype(np.float32), data.target[order]

    model = keras.Sequential(
        [
            keras.Input((8, 8), name="images"),
            keras.layers.Rescaling(1 / 16),
            keras.layers.Flatten(),
            keras.layers.Dense(32, activation="relu", name="hidden"),
            keras.layers.Dense(10, activation="softmax", name="scores"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"])
    held_out = images[:HELD_OUT], labels[:HELD_OUT]
    model.fit(images[HELD_OUT:], labels[HELD_OUT:], batch_size=64, epochs=20, validation_data=held_out, verbose=2)
    model.export(HERE / "saved_model")

    function = tf.function(model).get_concrete_function(tf.TensorSpec((None, 8, 8), name="images"))
    graph = convert_variables_to_constants_v2(function).graph.as_graph_def()
    (HERE / "frozen.pb").write_bytes(graph.SerializeToString())


if __name__ == "__main__":
    main()
