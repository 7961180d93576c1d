// RUN: tensel opt %s --canonicalize --cse --expand-complex --stablehlo-aggressive-folder | FileCheck %s
// RUN: not tensel run %s 2>&1 | FileCheck %s --check-prefix=ERROR
// RUN: not tensel run %s --engine reference 2>&1 | FileCheck %s --check-prefix=ERROR

func.func @main() -> (tensor<2xf32>, tensor<complex<f32>>) {
  // CHECK: stablehlo.constant dense_resource<__elided__> : tensor<2xf32>
  // ERROR: elided_constant.mlir:[[@LINE+1]]:8: error: 'stablehlo.constant' cannot be run: its elements are not in the file
  %0 = stablehlo.constant dense_resource<__elided__> : tensor<2xf32>
  // CHECK: stablehlo.negate
  %1 = stablehlo.negate %0 : tensor<2xf32>
  %2 = stablehlo.constant dense_resource<__elided__> : tensor<complex<f32>>
  return %1, %2 : tensor<2xf32>, tensor<complex<f32>>
}
