// RUN: tensel opt %s --split-input-file --verify-diagnostics --quant-merge-initializer-function-ops-to-main \
// RUN:   | FileCheck %s --implicit-check-not=@fill --implicit-check-not=@load

// Restoring comes first, and an unused argument is not passed.
// CHECK: initializers = []
// CHECK: func.func @main(%arg0: tensor<!tf_type.string> {tf_saved_model.index_path = ["path"]})
// CHECK-SAME: inputs = "restore_op_1:0"
// CHECK: %[[LOADED:.*]] = tf_executor.island wraps "tf.Load"(%arg0)
// CHECK: %[[RESTORED:.*]] = tf_executor.island(%[[LOADED]]) wraps "tf.NoOp"
// CHECK: %[[FILLED:.*]] = tf_executor.island wraps "tf.Fill2"
// CHECK: %[[INITIALIZED:.*]] = tf_executor.island(%[[FILLED]]) wraps "tf.NoOp"
// CHECK: tf_executor.fetch %[[RESTORED]], %[[INITIALIZED]]
"tf_saved_model.session_initializer"() {initializers = [@fill, @load]} : () -> ()
func.func @fill() attributes {tf_saved_model.initializer_type = "init_op"} {
  tf_executor.graph {
    %done = tf_executor.island wraps "tf.Fill2"() : () -> ()
    tf_executor.fetch %done : !tf_executor.control
  }
  return
}
func.func @load(%unused: tensor<f32>, %path: tensor<!tf_type.string> {tf_saved_model.index_path = ["path"]})
    attributes {tf_saved_model.initializer_type = "restore_op"} {
  tf_executor.graph {
    %done = tf_executor.island wraps "tf.Load"(%path) : (tensor<!tf_type.string>) -> ()
    tf_executor.fetch %done : !tf_executor.control
  }
  return
}
func.func @main() attributes {tf.entry_function = {inputs = "", outputs = ""}} {
  tf_executor.graph {
    tf_executor.fetch
  }
  return
}

// -----

"tf_saved_model.session_initializer"() {initializers = [@untyped]} : () -> ()
// expected-error @below {{needs a tf_saved_model.initializer_type}}
func.func @untyped() {
  return
}
func.func @main() {
  tf_executor.graph {
    tf_executor.fetch
  }
  return
}

// -----

// expected-error @below {{has no function @main}}
module {}
