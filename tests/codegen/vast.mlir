// Views of tensors that are too large for any memory, at places beyond 32 bits.
// RUN: tensel run %s --no-fold | FileCheck %s
// RUN: tensel run %s | FileCheck %s

// CHECK: result0{{.*}} [4294967294, 4294967295, 4294967296, 4294967297, 4294967298, 4294967299, 4294967300, 4294967301, 4294967302]
// CHECK: result1{{.*}} [0, 1073741824, 2147483648, 3221225472, 4294967296, 5368709120, 6442450944, 7516192768]
// CHECK: result2{{.*}} [2, 0, 1, 2, 0, 1, 2, 0, 1]
// CHECK: result3{{.*}} [1, 2, 0, 1, 2, 0, 1, 2]
!long = tensor<8589934592xi64>
func.func @main() -> (tensor<9xi64>, tensor<8xi64>, tensor<9xi32>, tensor<8xi32>) {
  %known = stablehlo.constant dense<4294967294> : tensor<i64>
  %start = stablehlo.optimization_barrier %known : tensor<i64>
  %count = stablehlo.iota dim = 0 : !long
  %0 = stablehlo.dynamic_slice %count, %start, sizes = [9] : (!long, tensor<i64>) -> tensor<9xi64>
  %1 = stablehlo.slice %count [0:8589934592:1073741824] : (!long) -> tensor<8xi64>
  %rows = stablehlo.iota dim = 1 : tensor<4294967296x3xi32>
  %flat = stablehlo.reshape %rows : (tensor<4294967296x3xi32>) -> tensor<12884901888xi32>
  %2 = stablehlo.dynamic_slice %flat, %start, sizes = [9] : (tensor<12884901888xi32>, tensor<i64>) -> tensor<9xi32>
  %3 = stablehlo.slice %flat [1:8589934592:1073741824] : (tensor<12884901888xi32>) -> tensor<8xi32>
  return %0, %1, %2, %3 : tensor<9xi64>, tensor<8xi64>, tensor<9xi32>, tensor<8xi32>
}
