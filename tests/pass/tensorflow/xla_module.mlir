// RUN: tensel run %s | FileCheck %s

// The inner module has a dynamic shape, a call, and a platform index, of which the CPU's is 1.
// CHECK: result0{{.*}} [3, 5, 7]
func.func @main() -> tensor<?xi32> {
  %x = "tf.Const"() {value = dense<[1, 2, 3]> : tensor<3xi32>} : () -> tensor<3xi32>
  %y = "tf.XlaCallModule"(%x) {version = 9, platforms = ["CUDA", "CPU"], module = "func.func @main(%platform: tensor<i32>, %x: tensor<?xi32>) -> tensor<?xi32> { %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xi32>) -> tensor<i32> %shape = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32> %p = stablehlo.dynamic_broadcast_in_dim %platform, %shape, dims = [] : (tensor<i32>, tensor<1xi32>) -> tensor<?xi32> %d = call @twice(%x) : (tensor<?xi32>) -> tensor<?xi32> %y = stablehlo.add %d, %p : tensor<?xi32> return %y : tensor<?xi32> } func.func private @twice(%x: tensor<?xi32>) -> tensor<?xi32> { %y = stablehlo.add %x, %x : tensor<?xi32> return %y : tensor<?xi32> }"} : (tensor<3xi32>) -> tensor<?xi32>
  return %y : tensor<?xi32>
}
