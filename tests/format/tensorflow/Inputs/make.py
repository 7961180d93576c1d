"""Writes the SavedModels beside this file again. Needs TensorFlow 2.19; the tests do not."""

import shutil
from pathlib import Path

import numpy as np
import tensorflow as tf

HERE = Path(__file__).resolve().parent
GRID = np.arange(200 * 3, dtype=np.float32).reshape(200, 3)


def signatures(folder):
    """Two variables of one name, a counter, and a table of strings that only one signature needs."""
    model = tf.Module()
    model.scale = tf.Variable([2.0, 3.0], name="w")
    model.shift = tf.Variable([10.0, 20.0], name="w")
    model.calls = tf.Variable(5, dtype=tf.int64)
    numbers = tf.constant([7, 8], tf.int64)
    model.codes = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(numbers, 10 * numbers), -1)
    model.words = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], numbers), -1)

    @tf.function(input_signature=[tf.TensorSpec([None, 2], name="x"), tf.TensorSpec([], name="a")])
    def serve(x, a):
        return {"y": x * model.scale + a * model.shift, "calls": model.calls.assign_add(1)}

    @tf.function(input_signature=[tf.TensorSpec([3], tf.int64, name="keys")])
    def look_up(keys):
        return {"codes": model.codes.lookup(keys)}

    @tf.function(input_signature=[tf.TensorSpec([2], tf.int64, name="keys")])
    def spell(keys):
        return {"codes": model.words.lookup(tf.strings.lower(tf.strings.as_string(keys)))}

    tf.saved_model.save(model, folder, {"serving_default": serve, "look_up": look_up, "spell": spell})


def sharded(folder):
    """One variable, cut into pieces over several shards."""
    model = tf.Module()
    model.grid = tf.Variable(GRID)
    serve = tf.function(lambda x: {"y": model.grid + x}, input_signature=[tf.TensorSpec([], name="x")])
    policy = tf.train.experimental.MaxShardSizePolicy(max_shard_size=1000)
    tf.saved_model.save(model, folder, serve, tf.saved_model.SaveOptions(experimental_sharding_callback=policy))


def mutable_table(folder):
    """A table whose contents are in the checkpoint."""
    model = tf.Module()
    model.table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, -1.0)
    model.table.insert(tf.constant([3, 4], tf.int64), [0.5, 0.25])
    spec = tf.TensorSpec([3], tf.int64, name="keys")
    serve = tf.function(lambda keys: {"values": model.table.lookup(keys)}, input_signature=[spec])
    tf.saved_model.save(model, folder, serve)


def version_1(folder):
    """Reference variables: one in two partitions, one that is updated, and one that the main op sets."""
    v1 = tf.compat.v1
    with v1.Session(graph=tf.Graph()) as session:
        x = v1.placeholder(tf.float32, [3], name="x")
        halves = v1.fixed_size_partitioner(2)
        grid = v1.get_variable(
            "grid", GRID.shape, initializer=tf.constant(GRID), partitioner=halves, use_resource=False
        )
        total = v1.Variable([1.0, 2.0, 3.0], use_resource=False)
        local = v1.Variable(0.5, collections=[v1.GraphKeys.LOCAL_VARIABLES], use_resource=False)
        outputs = {"y": tf.convert_to_tensor(grid) * local, "total": v1.assign_add(total, x)}
        session.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(folder)
        builder.add_meta_graph_and_variables(
            session,
            ["serve"],
            {"predict": v1.saved_model.predict_signature_def({"x": x}, outputs)},
            main_op=v1.local_variables_initializer(),
            strip_default_attrs=True,
        )
        builder.save()


if __name__ == "__main__":
    for write in (signatures, sharded, mutable_table, version_1):
        target = HERE / write.__name__
        shutil.rmtree(target, ignore_errors=True)
        write(str(target))
        (target / "fingerprint.pb").unlink(missing_ok=True)
        shutil.rmtree(target / "assets", ignore_errors=True)
