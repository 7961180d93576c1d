// The passes whose ops only a TPU can run.
// RUN: tensel opt %s --split-input-file --tf-tpu-annotate-dynamic-shape-inputs --tf-rewrite-tpu-embedding-ops \
// RUN:   --tf-embedding-program-key | FileCheck %s

// CHECK-LABEL: @lengths
// CHECK-NOT: TPUAnnotate
// CHECK: func = @shared_0}> {_dynamic_arg_index = [1 : i32]}
// CHECK: func = @shared}> {_dynamic_arg_index = []}
// CHECK: @shared(%arg0: tensor<9xi32>, %arg1: tensor<9xi32>)
// CHECK: @shared_0(%arg0: tensor<9xi32>, %arg1: tensor<?xi32, {{.*}}9{{.*}}>>) -> tensor<?xi32,
!t = tensor<9xi32>
func.func @lengths(%x: !t) -> !t {
  %marked = "tf.TPUAnnotateTensorsWithDynamicShape"(%x) : (!t) -> !t
  %first = "tf_device.cluster_func"(%x, %marked) {func = @shared} : (!t, !t) -> !t
  %second = "tf_device.cluster_func"(%x, %first) {func = @shared} : (!t, !t) -> !t
  return %second : !t
}
func.func private @shared(%a: !t, %b: !t) -> !t {
  return %b : !t
}

// -----

// CHECK-LABEL: @embeddings
// CHECK-NEXT: %[[DATA:.*]] = "tf.XlaRecvTPUEmbeddingDeduplicationData"() <{config = "c"}>
// CHECK-NEXT: %[[ROWS:.*]] = "tf.XlaRecvTPUEmbeddingActivations"(%[[DATA]])
// CHECK-NEXT: "tf.XlaSendTPUEmbeddingGradients"(%[[ROWS]], %arg0, %[[DATA]]) {{.*}}array<i32: 1, 1, 1>
func.func @embeddings(%rate: tensor<f32>) {
  %rows = "tf.RecvTPUEmbeddingActivations"() {config = "c"} : () -> tensor<2x3xf32>
  "tf.SendTPUEmbeddingGradients"(%rows, %rate) {config = "c", operandSegmentSizes = array<i32: 1, 1>}
      : (tensor<2x3xf32>, tensor<f32>) -> ()
  return
}

// -----

// What depends on the moved op follows it, by a value or by a variable. The key is returned from the replicate.
// CHECK-LABEL: @late_key
// CHECK: %[[EARLY:.*]] = "tf_device.launch"
// CHECK-NEXT: "tf.Abs"
// CHECK: "tf.Square"(%[[EARLY]])
// CHECK: %[[KEYS:.*]]:2 = tf_device.replicate
// CHECK: %[[LATE:.*]] = "tf_device.launch"() <{device = "CPU:0"}>
// CHECK-NEXT: "tf.Prepare"(%[[KEYS]]#0, %[[EARLY]])
// CHECK: "tf.AssignVariableOp"(%arg2, %[[LATE]])
// CHECK-NEXT: "tf.ReadVariableOp"
!i = tensor<i32>
!s = tensor<!tf_type.string>
!v = tensor<!tf_type.resource<tensor<i32>>>
func.func @late_key(%x: !i, %blank: !s, %v: !v) -> (!i, !i) {
  %r:2 = "tf_device.launch"() ({
    %size = "tf.Abs"(%x) : (!i) -> !i
    %batch = "tf.Prepare"(%blank, %size) {mini_batch_in_csr = ""} : (!s, !i) -> !i
    tf_device.return %batch, %size : !i, !i
  }) {device = "CPU:0"} : () -> (!i, !i)
  "tf.AssignVariableOp"(%v, %r#0) : (!v, !i) -> ()
  %read = "tf.ReadVariableOp"(%v) : (!v) -> !i
  %square = "tf.Square"(%r#1) : (!i) -> !i
  tf_device.replicate {n = 2 : i32} {
    %status, %key = "tf._TPUCompileMlir"() {metadata = "", mlir_module = ""} : () -> (!s, !s)
    tf_device.return
  }
  return %read, %square : !i, !i
}
