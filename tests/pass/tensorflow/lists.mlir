// RUN: tensel run %s | FileCheck %s --check-prefix VALUE
// RUN: tensel opt %s --tf-shape-inference -o %t.inferred
// RUN: FileCheck %s --input-file %t.inferred --check-prefix INFERRED
// RUN: tensel opt %t.inferred --tf-tensor-list-ops-decomposition -o %t.buffers
// RUN: FileCheck %s --input-file %t.buffers --check-prefix BUFFERS --implicit-check-not TensorList
// RUN: tensel run %t.buffers --engine reference | FileCheck %s --check-prefix VALUE
// RUN: tensel opt %t.inferred --tfl-lower-static-tensor-list=enable-dynamic-update-slice -o %t.tensors
// RUN: FileCheck %s --input-file %t.tensors --check-prefix TENSORS --implicit-check-not TensorList
// RUN: tensel run %t.tensors | FileCheck %s --check-prefix VALUE

// A running sum of rows. Neither the length of the output nor its items' shape is written anywhere.
// VALUE: result0{{.*}}3x2{{.*}} {{.}}[1, 2], [4, 6], [9, 12]]
// INFERRED: @main() -> tensor<3x2xi32>
// INFERRED: @step(%arg0: tensor<i32>, %arg1: tensor<2xi32>,
// BUFFERS: @step({{.*}}%arg2: tensor<3x2xi32>, %arg3: tensor<3x2xi32>, %arg4: tensor<1xi32>, %arg5: tensor<1xi32>)
// TENSORS: @step({{.*}}%arg2: tensor<3x2xi32>, %arg3: tensor<3x2xi32>)

!i = tensor<i32>
!x = tensor<*xi32>
!l = tensor<!tf_type.variant>

func.func @main() -> !x {
  %known = stablehlo.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
  %hidden = stablehlo.optimization_barrier %known : tensor<3x2xi32>
  %rows = "tf.Identity"(%hidden) : (tensor<3x2xi32>) -> !x
  %zero = "tf.Const"() {value = dense<0> : !i} : () -> !i
  %unknown = "tf.Const"() {value = dense<-1> : !i} : () -> !i
  %input = "tf.TensorListFromTensor"(%rows, %unknown) : (!x, !i) -> !l
  %length = "tf.TensorListLength"(%input) : (!l) -> !i
  %output = "tf.TensorListReserve"(%unknown, %length) : (!i, !i) -> !l
  %first = "tf.TensorListGetItem"(%input, %zero, %unknown) : (!l, !i, !i) -> !x
  %start = "tf.ZerosLike"(%first) : (!x) -> !x
  %loop:4 = "tf.While"(%zero, %start, %input, %output) {cond = @more, body = @step, is_stateless = true}
      : (!i, !x, !l, !l) -> (!i, !x, !l, !l)
  %sums = "tf.TensorListStack"(%loop#3, %unknown) : (!l, !i) -> !x
  return %sums : !x
}

func.func private @more(%i: !i, %sum: !x, %input: !l, %output: !l) -> tensor<i1> {
  %length = "tf.TensorListLength"(%input) : (!l) -> !i
  %more = "tf.Less"(%i, %length) : (!i, !i) -> tensor<i1>
  return %more : tensor<i1>
}

func.func private @step(%i: !i, %sum: !x, %input: !l, %output: !l) -> (!i, !x, !l, !l) {
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %unknown = "tf.Const"() {value = dense<-1> : !i} : () -> !i
  %row = "tf.TensorListGetItem"(%input, %i, %unknown) : (!l, !i, !i) -> !x
  %more = "tf.AddV2"(%sum, %row) : (!x, !x) -> !x
  %written = "tf.TensorListSetItem"(%output, %i, %more) : (!l, !i, !x) -> !l
  %copy = "tf.Identity"(%written) : (!l) -> !l
  %next = "tf.AddV2"(%i, %one) : (!i, !i) -> !i
  return %next, %more, %input, %copy : !i, !x, !l, !l
}
