// RUN: tensel opt %s --tfl-prepare-composite-funcs-tf -o %t
// RUN: FileCheck %s --input-file %t
// RUN: tensel run %s
// RUN: tensel run %t

// One unit, backwards through two steps. The body is Keras' recurrence, written out.
// CHECK-LABEL: private @lstm
// CHECK-NOT: call
// CHECK: tfl.unidirectional_sequence_lstm

!s = tensor<1x1xf32>
!g = tensor<1x4xf32>
!x = tensor<2x1x1xf32>

func.func @main() {
  %x = "tf.Const"() {value = dense<[[[0.5]], [[-1.0]]]> : !x} : () -> !x
  %h = "tf.Const"() {value = dense<0.25> : !s} : () -> !s
  %c = "tf.Const"() {value = dense<-0.75> : !s} : () -> !s
  %w = "tf.Const"() {value = dense<[[0.5, -0.25, 1.0, 0.75]]> : !g} : () -> !g
  %u = "tf.Const"() {value = dense<[[-1.0, 0.5, 0.25, 2.0]]> : !g} : () -> !g
  %b = "tf.Const"() {value = dense<[0.1, 1.0, -0.2, 0.3]> : tensor<4xf32>} : () -> tensor<4xf32>
  %r:5 = call @lstm(%x, %h, %c, %w, %u, %b) : (!x, !s, !s, !g, !g, tensor<4xf32>) -> (!s, !x, !s, !s, tensor<f32>)
  check.expect_almost_eq_const %r#0, dense<-0.204598> : !s
  check.expect_almost_eq_const %r#1, dense<[[[-0.361443]], [[-0.204598]]]> : !x
  return
}

func.func private @lstm(%x: !x, %h: !s, %c: !s, %w: !g, %u: !g, %b: tensor<4xf32>) -> (!s, !x, !s, !s, tensor<f32>)
    attributes {tf.api_implements = "lstm_1", tf.go_backwards = true, tf.time_major = true} {
  %steps:2 = "tf.Unpack"(%x) {axis = 0} : (!x) -> (!s, !s)
  %one:2 = call @step(%steps#1, %h, %c, %w, %u, %b) : (!s, !s, !s, !g, !g, tensor<4xf32>) -> (!s, !s)
  %two:2 = call @step(%steps#0, %one#0, %one#1, %w, %u, %b) : (!s, !s, !s, !g, !g, tensor<4xf32>) -> (!s, !s)
  %all = "tf.Pack"(%one#0, %two#0) {axis = 0} : (!s, !s) -> !x
  %device = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  return %two#0, %all, %two#0, %two#1, %device : !s, !x, !s, !s, tensor<f32>
}

func.func private @step(%x: !s, %h: !s, %c: !s, %w: !g, %u: !g, %b: tensor<4xf32>) -> (!s, !s) {
  %driven = "tf.MatMul"(%x, %w) : (!s, !g) -> !g
  %fed = "tf.MatMul"(%h, %u) : (!s, !g) -> !g
  %sum = "tf.AddV2"(%driven, %fed) : (!g, !g) -> !g
  %biased = "tf.BiasAdd"(%sum, %b) : (!g, tensor<4xf32>) -> !g
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %gates:4 = "tf.Split"(%axis, %biased) : (tensor<i32>, !g) -> (!s, !s, !s, !s)
  %admit = "tf.Sigmoid"(%gates#0) : (!s) -> !s
  %keep = "tf.Sigmoid"(%gates#1) : (!s) -> !s
  %news = "tf.Tanh"(%gates#2) : (!s) -> !s
  %reveal = "tf.Sigmoid"(%gates#3) : (!s) -> !s
  %kept = "tf.Mul"(%keep, %c) : (!s, !s) -> !s
  %added = "tf.Mul"(%admit, %news) : (!s, !s) -> !s
  %memory = "tf.AddV2"(%kept, %added) : (!s, !s) -> !s
  %squashed = "tf.Tanh"(%memory) : (!s) -> !s
  %output = "tf.Mul"(%reveal, %squashed) : (!s, !s) -> !s
  return %output, %memory : !s, !s
}
