// RUN: tensel opt %s --tfl-lower-static-tensor-list=default-to-single-batch -o %t
// RUN: FileCheck %s --input-file %t --implicit-check-not TensorList
// RUN: tensel run %t | FileCheck %s --check-prefix VALUE

// CHECK: tf.Fill
// CHECK-COUNT-2: tf.Slice
// VALUE: result0{{.*}}5x1x2{{.*}} {{.}}{{.}}[0, 0]], {{.}}[3, 4]], {{.}}[0, 0]], {{.}}[3, 4]], {{.}}[0, 0]]]
// VALUE: result1{{.*}} 4

!i = tensor<i32>
!x = tensor<?x2xi32>
!l = tensor<!tf_type.variant<tensor<?x2xi32>>>

func.func @main() -> (tensor<*xi32>, !i) {
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %three = "tf.Const"() {value = dense<3> : !i} : () -> !i
  %five = "tf.Const"() {value = dense<5> : !i} : () -> !i
  %shape = "tf.Const"() {value = dense<[-1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %row = "tf.Const"() {value = dense<[[3, 4]]> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  %item = "tf.Identity"(%row) : (tensor<1x2xi32>) -> !x
  %empty = "tf.TensorListReserve"(%shape, %three) : (tensor<2xi32>, !i) -> !l
  %written = "tf.TensorListSetItem"(%empty, %one, %item) : (!l, !i, !x) -> !l
  %pushed = "tf.TensorListPushBack"(%written, %item) : (!l, !x) -> !l
  %length = "tf.TensorListLength"(%pushed) : (!l) -> !i
  %resized = "tf.TensorListResize"(%pushed, %five) : (!l, !i) -> !l
  %stacked = "tf.TensorListStack"(%resized, %shape) : (!l, tensor<2xi32>) -> tensor<*xi32>
  return %stacked, %length : tensor<*xi32>, !i
}
