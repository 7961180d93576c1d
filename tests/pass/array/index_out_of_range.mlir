// RUN: tensel opt %s --legalize-arrays -o %t
// RUN: not tensel run %t --engine reference 2>&1 | FileCheck %s
// RUN: not tensel run %t 2>&1 | FileCheck %s

// CHECK: error: {{.*}}'tfl.gather' has an index outside [3]
func.func @main() -> tensor<*xf32> {
  %x = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %three = arith.constant dense<3> : tensor<i32>
  %index = stablehlo.optimization_barrier %three : tensor<i32>
  %0 = "tfl.gather"(%x, %index) : (tensor<3xf32>, tensor<i32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
