// RUN: tensel run %s --entry pushed | FileCheck %s --check-prefix PUSHED
// RUN: tensel run %s --entry array | FileCheck %s --check-prefix ARRAY
// RUN: tensel run %s --entry edited | FileCheck %s --check-prefix EDITED
// RUN: tensel run %s --entry joined | FileCheck %s --check-prefix JOINED
// RUN: not tensel run %s --entry outside 2>&1 | FileCheck %s --check-prefix OUTSIDE
// RUN: tensel run %s --entry joined_array | FileCheck %s --check-prefix JOINED
// RUN: tensel opt %s --tfl-lower-static-tensor-list=allow-tensorlist-pass-through | FileCheck %s --check-prefix LEFT

// LEFT: tf.TensorListPushBack

!i = tensor<i32>
!b = tensor<i1>
!l = tensor<!tf_type.variant>
!h = tensor<2x!tf_type.resource>

// The loop could make ten trips, but ends after four.
// PUSHED: result0{{.*}} 9
// PUSHED: result1{{.*}} 5
// PUSHED: result2{{.*}} 3
func.func @pushed() -> (!i, !i, !i) {
  %known = stablehlo.constant dense<4> : !i
  %stop = stablehlo.optimization_barrier %known : !i
  %zero = "tf.Const"() {value = dense<0> : !i} : () -> !i
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %ten = "tf.Const"() {value = dense<10> : !i} : () -> !i
  %unknown = "tf.Const"() {value = dense<-1> : !i} : () -> !i
  %empty = "tf.EmptyTensorList"(%unknown, %unknown) : (!i, !i) -> !l
  %loop:2 = "tf.WhileRegion"(%zero, %empty) ({
  ^bb0(%i: !i, %list: !l):
    %allowed = "tf.Less"(%i, %ten) : (!i, !i) -> !b
    %wanted = "tf.Less"(%i, %stop) : (!i, !i) -> !b
    %more = "tf.LogicalAnd"(%wanted, %allowed) : (!b, !b) -> !b
    "tf.Yield"(%more) : (!b) -> ()
  }, {
  ^bb0(%i: !i, %list: !l):
    %square = "tf.Square"(%i) : (!i) -> !i
    %longer = "tf.TensorListPushBack"(%list, %square) : (!l, !i) -> !l
    %next = "tf.AddV2"(%i, %one) : (!i, !i) -> !i
    "tf.Yield"(%next, %longer) : (!i, !l) -> ()
  }) : (!i, !l) -> (!i, !l)
  %shorter, %last = "tf.TensorListPopBack"(%loop#1, %unknown) : (!l, !i) -> (!l, !i)
  %rest = "tf.TensorListStack"(%shorter, %unknown) : (!l, !i) -> tensor<?xi32>
  %sum = "tf.Sum"(%rest, %zero) : (tensor<?xi32>, !i) -> !i
  %length = "tf.TensorListLength"(%shorter) : (!l) -> !i
  return %last, %sum, %length : !i, !i, !i
}

// ARRAY: result0{{.*}} [4, 0, 1]
// ARRAY: result1{{.*}} 3
func.func @array() -> (tensor<3xi32>, !i) {
  %zero = "tf.Const"() {value = dense<0> : !i} : () -> !i
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %three = "tf.Const"() {value = dense<3> : !i} : () -> !i
  %array, %start = "tf.TensorArrayV3"(%zero) {dtype = i32, dynamic_size = true} : (!i) -> (!h, tensor<f32>)
  %loop:3 = "tf.WhileRegion"(%zero, %array, %start) ({
  ^bb0(%i: !i, %handle: !h, %flow: tensor<f32>):
    %more = "tf.Less"(%i, %three) : (!i, !i) -> !b
    "tf.Yield"(%more) : (!b) -> ()
  }, {
  ^bb0(%i: !i, %handle: !h, %flow: tensor<f32>):
    %square = "tf.Square"(%i) : (!i) -> !i
    %written = "tf.TensorArrayWriteV3"(%handle, %i, %square, %flow) : (!h, !i, !i, tensor<f32>) -> tensor<f32>
    %next = "tf.AddV2"(%i, %one) : (!i, !i) -> !i
    "tf.Yield"(%next, %handle, %written) : (!i, !h, tensor<f32>) -> ()
  }) : (!i, !h, tensor<f32>) -> (!i, !h, tensor<f32>)
  %order = "tf.Const"() {value = dense<[2, 0, 1]> : tensor<3xi32>} : () -> tensor<3xi32>
  %items = "tf.TensorArrayGatherV3"(%array, %order, %loop#2) : (!h, tensor<3xi32>, tensor<f32>) -> tensor<3xi32>
  %size = "tf.TensorArraySizeV3"(%array, %loop#2) : (!h, tensor<f32>) -> !i
  return %items, %size : tensor<3xi32>, !i
}

// EDITED: result0{{.*}} [8, 0, 7]
func.func @edited() -> tensor<3xi32> {
  %unknown = "tf.Const"() {value = dense<-1> : !i} : () -> !i
  %items = "tf.Const"() {value = dense<[7, 8]> : tensor<2xi32>} : () -> tensor<2xi32>
  %places = "tf.Const"() {value = dense<[2, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %list = "tf.TensorListScatterV2"(%items, %places, %unknown, %unknown) : (tensor<2xi32>, tensor<2xi32>, !i, !i) -> !l
  %zeros = "tf.ZerosLike"(%list) : (!l) -> !l
  %sum = "tf.AddN"(%zeros, %list) : (!l, !l) -> !l
  %stacked = "tf.TensorListStack"(%sum, %unknown) : (!l, !i) -> tensor<3xi32>
  return %stacked : tensor<3xi32>
}

// JOINED: result0{{.*}} [1, 2, 3, 4, 5, 6]
// JOINED: result1: tensor<3xi64> = [2, 2, 2]
func.func @joined() -> (tensor<?xi32>, tensor<?xi64>) {
  %unknown = "tf.Const"() {value = dense<-1> : !i} : () -> !i
  %none = "tf.Const"() {value = dense<> : tensor<0xi64>} : () -> tensor<0xi64>
  %items = "tf.Const"() {value = dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>} : () -> tensor<3x2xi32>
  %list = "tf.TensorListFromTensor"(%items, %unknown) : (tensor<3x2xi32>, !i) -> !l
  %all, %lengths = "tf.TensorListConcatV2"(%list, %unknown, %none) : (!l, !i, tensor<0xi64>) -> (tensor<?xi32>, tensor<?xi64>)
  return %all, %lengths : tensor<?xi32>, tensor<?xi64>
}

func.func @joined_array() -> (tensor<?xi32>, tensor<?xi64>) {
  %three = "tf.Const"() {value = dense<3> : !i} : () -> !i
  %places = "tf.Const"() {value = dense<[1, 0, 2]> : tensor<3xi32>} : () -> tensor<3xi32>
  %items = "tf.Const"() {value = dense<[[3, 4], [1, 2], [5, 6]]> : tensor<3x2xi32>} : () -> tensor<3x2xi32>
  %array, %start = "tf.TensorArrayV3"(%three) {dtype = i32} : (!i) -> (!h, tensor<f32>)
  %flow = "tf.TensorArrayScatterV3"(%array, %places, %items, %start) : (!h, tensor<3xi32>, tensor<3x2xi32>, tensor<f32>) -> tensor<f32>
  %all, %lengths = "tf.TensorArrayConcatV3"(%array, %flow) : (!h, tensor<f32>) -> (tensor<?xi32>, tensor<?xi64>)
  return %all, %lengths : tensor<?xi32>, tensor<?xi64>
}

// OUTSIDE: error: assertion failed: a position lies outside its tensor list; it and the limit are [2] [2]
func.func @outside() -> !i {
  %known = stablehlo.constant dense<2> : !i
  %two = stablehlo.optimization_barrier %known : !i
  %items = "tf.Const"() {value = dense<[7, 8]> : tensor<2xi32>} : () -> tensor<2xi32>
  %unknown = "tf.Const"() {value = dense<-1> : !i} : () -> !i
  %list = "tf.TensorListFromTensor"(%items, %unknown) : (tensor<2xi32>, !i) -> !l
  %item = "tf.TensorListGetItem"(%list, %two, %unknown) : (!l, !i, !i) -> !i
  return %item : !i
}
