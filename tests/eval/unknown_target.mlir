// RUN: not tensel run %s --engine reference 2>&1 | FileCheck %s

func.func @main() -> tensor<f32> {
  // CHECK: unknown_target.mlir:[[@LINE+1]]:8: error: {{.*}}my_kernel
  %x = stablehlo.custom_call @my_kernel() : () -> tensor<f32>
  return %x : tensor<f32>
}
