// RUN: tensel run %s | FileCheck %s
// RUN: tensel opt %s --cse | tensel run - | FileCheck %s
// RUN: tensel opt %s --tf-shape-inference --tfl-lower-static-tensor-list | tensel run - | FileCheck %s

// The popped 8 does not come back when a scatter lengthens the list past its place.
// CHECK: result0{{.*}} [7, 0, 0, 9]
// A list is as long as its scatter makes it, whatever it grows to later.
// CHECK: result1{{.*}} 2
!list = tensor<!tf_type.variant<tensor<i32>>>
!n = tensor<i32>
!one = tensor<1xi32>
!two = tensor<2xi32>
func.func @main() -> (tensor<*xi32>, !n) {
  %open = "tf.Const"() {value = dense<-1> : !n} : () -> !n
  %items = "tf.Const"() {value = dense<[7, 8]> : !two} : () -> !two
  %places = "tf.Const"() {value = dense<[0, 1]> : !two} : () -> !two
  %item = "tf.Const"() {value = dense<9> : !one} : () -> !one
  %place = "tf.Const"() {value = dense<3> : !one} : () -> !one
  %first = "tf.TensorListScatterV2"(%items, %places, %open, %open) : (!two, !two, !n, !n) -> !list
  %length = "tf.TensorListLength"(%first) : (!list) -> !n
  %popped:2 = "tf.TensorListPopBack"(%first, %open) : (!list, !n) -> (!list, !n)
  %longer = "tf.TensorListScatterIntoExistingList"(%popped#0, %item, %place) : (!list, !one, !one) -> !list
  %all = "tf.TensorListStack"(%longer, %open) : (!list, !n) -> tensor<*xi32>
  return %all, %length : tensor<*xi32>, !n
}
