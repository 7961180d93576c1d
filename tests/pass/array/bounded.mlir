// RUN: tensel run %s | FileCheck %s

// Three of five entries are chosen at run time. They are reversed, padded to a fixed size, repeated, and met by
// tensors whose size is static.
// CHECK: result0{{.*}} [3, 2, 0]
// CHECK: result1{{.*}} [0, 2, 3, 7, 7, 7]
// CHECK: result2{{.*}} [7, 7, 7]
// CHECK: result3{{.*}} [10, 22, 33]
// CHECK: result4{{.*}}[0, 2, 3]]
// All but the last of them, and the last alone spread over a static tensor.
// CHECK: result5{{.*}} [0, 2]
// CHECK: result6{{.*}} [13, 23, 33]
!any = tensor<*xi64>
func.func @main() -> (!any, !any, !any, !any, !any, !any, !any) {
  %flags = stablehlo.constant dense<[true, false, true, true, false]> : tensor<5xi1>
  %hidden = stablehlo.optimization_barrier %flags : tensor<5xi1>
  %places = "tf.Where"(%hidden) : (tensor<5xi1>) -> !any
  %x = "tf.Squeeze"(%places) {squeeze_dims = [1]} : (!any) -> !any
  %zero = arith.constant dense<0> : tensor<1xi64>
  %reversed = "tf.ReverseV2"(%x, %zero) : (!any, tensor<1xi64>) -> !any

  %size = "tf.Shape"(%x) : (!any) -> !any
  %six = arith.constant dense<6> : tensor<1xi64>
  %seven = arith.constant dense<7> : tensor<1xi64>
  %missing = "tf.Sub"(%six, %size) : (tensor<1xi64>, !any) -> !any
  %pair = "tf.ConcatV2"(%zero, %missing, %zero) : (tensor<1xi64>, !any, tensor<1xi64>) -> !any
  %amounts = "tf.Pack"(%pair) : (!any) -> !any
  %padded = "tf.PadV2"(%x, %amounts, %seven) : (!any, !any, tensor<1xi64>) -> !any
  %repeated = "tf.Tile"(%seven, %size) : (tensor<1xi64>, !any) -> !any

  %tens = arith.constant dense<[10, 20, 30]> : tensor<3xi64>
  %sums = "tf.AddV2"(%x, %tens) : (!any, tensor<3xi64>) -> !any
  %shape = arith.constant dense<[1, 3]> : tensor<2xi64>
  %row = "tf.Reshape"(%x, %shape) : (!any, tensor<2xi64>) -> !any

  %back = arith.constant dense<-1> : tensor<1xi64>
  %step = arith.constant dense<1> : tensor<1xi64>
  %front = "tf.StridedSlice"(%x, %zero, %back, %step) : (!any, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !any
  %last = "tf.StridedSlice"(%x, %back, %six, %step) : (!any, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !any
  %spread = "tf.AddV2"(%last, %tens) : (!any, tensor<3xi64>) -> !any
  return %reversed, %padded, %repeated, %sums, %row, %front, %spread : !any, !any, !any, !any, !any, !any, !any
}
