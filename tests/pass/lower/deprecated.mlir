// RUN: tensel run %s --engine reference
// RUN: tensel opt %s --stablehlo-legalize-deprecated-ops -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=einsum --implicit-check-not=torch < %t.mlir
// RUN: tensel run %t.mlir --engine reference
// RUN: tensel run %s --no-fold

// CHECK: stablehlo.broadcast_in_dim
// CHECK: stablehlo.dot_general
// CHECK: stablehlo.gather
// CHECK: stablehlo.all_reduce
func.func @main() {
  %v = stablehlo.constant dense<[1, 10]> : tensor<2xi32>
  %m = stablehlo.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %0 = stablehlo.broadcast %v, sizes = [2] : (tensor<2xi32>) -> tensor<2x2xi32>
  check.expect_eq_const %0, dense<[[1, 10], [1, 10]]> : tensor<2x2xi32>
  %1 = stablehlo.dot %m, %v : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2xi32>
  check.expect_eq_const %1, dense<[21, 43]> : tensor<2xi32>

  %2 = "stablehlo.einsum"(%m, %0) {einsum_config = "ab,bc->ca"} : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  check.expect_eq_const %2, dense<[[3, 7], [30, 70]]> : tensor<2x2xi32>
  %3 = "stablehlo.einsum"(%m, %v) {einsum_config = "ab,a->a"} : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2xi32>
  check.expect_eq_const %3, dense<[3, 70]> : tensor<2xi32>
  %4 = "stablehlo.unary_einsum"(%m) {einsum_config = "aa->a"} : (tensor<2x2xi32>) -> tensor<2xi32>
  check.expect_eq_const %4, dense<[1, 4]> : tensor<2xi32>

  %index = stablehlo.constant dense<[[1, 1, 0], [0, 1, 0]]> : tensor<2x3xi32>
  %5 = "stablehlo.torch_index_select"(%m, %index) {dim = 1 : i64, batch_dims = 1 : i64} : (tensor<2x2xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %5, dense<[[2, 2, 1], [3, 4, 3]]> : tensor<2x3xi32>
  %6 = "stablehlo.torch_index_select"(%m, %index) {dim = 1 : i64, batch_dims = 0 : i64} : (tensor<2x2xi32>, tensor<2x3xi32>) -> tensor<2x2x3xi32>
  check.expect_eq_const %6, dense<[[[2, 2, 1], [1, 2, 1]], [[4, 4, 3], [3, 4, 3]]]> : tensor<2x2x3xi32>

  %7 = "stablehlo.cross-replica-sum"(%v) {replica_groups = dense<[[0]]> : tensor<1x1xi64>} : (tensor<2xi32>) -> tensor<2xi32>
  check.expect_eq_const %7, dense<[1, 10]> : tensor<2xi32>
  return
}
