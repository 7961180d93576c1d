// RUN: tensel run %s --no-fold | FileCheck %s
// RUN: tensel run %s --engine reference | FileCheck %s

// Each integer lies just beyond the middle between two bf16s. By way of f32 or f64 it would land on it, and go down.
// CHECK: result0{{.*}} [1082130432, -1082130432]
// CHECK: result1{{.*}} [4647714815446351872, -4647714815446351872]
func.func @main() -> (tensor<2xi32>, tensor<2xi64>) {
  %short = stablehlo.constant dense<[1077936129, -1077936129]> : tensor<2xi32>
  %long = stablehlo.constant dense<[4629700416936869889, -4629700416936869889]> : tensor<2xi64>
  %hidden:2 = stablehlo.optimization_barrier %short, %long : tensor<2xi32>, tensor<2xi64>
  %0 = stablehlo.convert %hidden#0 : (tensor<2xi32>) -> tensor<2xbf16>
  %1 = stablehlo.convert %hidden#1 : (tensor<2xi64>) -> tensor<2xbf16>
  %2 = stablehlo.convert %0 : (tensor<2xbf16>) -> tensor<2xi32>
  %3 = stablehlo.convert %1 : (tensor<2xbf16>) -> tensor<2xi64>
  return %2, %3 : tensor<2xi32>, tensor<2xi64>
}
