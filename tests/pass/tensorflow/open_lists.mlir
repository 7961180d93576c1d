// RUN: tensel run %s | FileCheck %s
// RUN: sed 's/%%last = \(.*\)dense<1>/%%last = \1dense<2>/' %s | not tensel run - 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// RUN: sed 's/dense<.2, 2.>/dense<[1, 3]>/' %s | not tensel run - 2>&1 | FileCheck %s --check-prefix=UNEVEN

// CHECK: result0{{.*}} [0, 0, 1, 2]
// CHECK: result1{{.*}} [1, 2, 3, 4, 0, 0]
// CHECK: result2{{.*}} [2, 2, 2]
// CHECK: result3{{.*}} [0, 0, 0]
// OUTSIDE: a position lies outside its tensor list
// UNEVEN: items must have one shape, but their lengths are [1 3]
!list = tensor<!tf_type.variant>
!n = tensor<i32>
!any = tensor<*xi32>
func.func @main() -> (!any, !any, tensor<*xi64>, !any) {
  %open = "tf.Const"() {value = dense<-1> : !n} : () -> !n
  %zero = "tf.Const"() {value = dense<0> : !n} : () -> !n
  %three = "tf.Const"() {value = dense<3> : !n} : () -> !n
  %none = "tf.Const"() {value = dense<> : tensor<0xi64>} : () -> tensor<0xi64>
  %whole = "tf.Const"() {value = dense<[1, 2, 3, 4]> : tensor<4xi32>} : () -> tensor<4xi32>
  %lengths = "tf.Const"() {value = dense<[2, 2]> : tensor<2xi64>} : () -> tensor<2xi64>
  %parts = "tf.TensorListSplit"(%whole, %open, %lengths) : (tensor<4xi32>, !n, tensor<2xi64>) -> !list
  %item = "tf.TensorListGetItem"(%parts, %zero, %open) : (!list, !n, !n) -> !any
  %longer = "tf.TensorListResize"(%parts, %three) : (!list, !n) -> !list
  %joined:2 = "tf.TensorListConcatV2"(%longer, %open, %none) : (!list, !n, tensor<0xi64>) -> (!any, tensor<*xi64>)

  // A count of flags has a limit. The barrier keeps it from being folded.
  %flags = stablehlo.constant dense<[true, false, true]> : tensor<3xi1>
  %hidden = stablehlo.optimization_barrier %flags : tensor<3xi1>
  %ones = "tf.Cast"(%hidden) : (tensor<3xi1>) -> !any
  %count = "tf.Sum"(%ones, %zero) : (!any, !n) -> !n
  %empty = "tf.TensorListReserve"(%open, %count) : (!n, !n) -> !list
  %last = "tf.Const"() {value = dense<1> : !n} : () -> !n
  %set = "tf.TensorListSetItem"(%empty, %last, %item) : (!list, !n, !any) -> !list
  %flat:2 = "tf.TensorListConcatV2"(%set, %open, %none) : (!list, !n, tensor<0xi64>) -> (!any, tensor<*xi64>)

  // As in a loop's gradient, a length goes through a list.
  %sizes = "tf.EmptyTensorList"(%open, %open) : (!n, !n) -> !list
  %pushed = "tf.TensorListPushBack"(%sizes, %three) : (!list, !n) -> !list
  %popped:2 = "tf.TensorListPopBack"(%pushed, %open) : (!list, !n) -> (!list, !n)
  %slopes = "tf.TensorListReserve"(%open, %popped#1) : (!n, !n) -> !list
  %written = "tf.TensorListSetItem"(%slopes, %zero, %zero) : (!list, !n, !n) -> !list
  %stacked = "tf.TensorListStack"(%written, %open) : (!list, !n) -> !any
  return %flat#0, %joined#0, %joined#1, %stacked : !any, !any, tensor<*xi64>, !any
}
