// RUN: tensel opt %s --pad-to-bounds | FileCheck %s --check-prefix=IR
// RUN: tensel run %s --calls 2 | FileCheck %s
// RUN: tensel run %s --calls 2 --engine reference | FileCheck %s
// RUN: not tensel run %s --calls 5 2>&1 | FileCheck %s --check-prefix=BEYOND

!some = tensor<?xf32, #stablehlo.bounds<4>>
!rows = tensor<2x?xf32, #stablehlo.bounds<?, 4>>

ml_program.global private mutable @size(dense<1> : tensor<i32>) : tensor<i32>

// Only the results have a dynamic type.
// IR: func.func @main{{.*}} {
// IR-NOT: tensor<{{.*}}?
// IR: stablehlo.set_dimension_size {{.*}} (tensor<2x4xf32>, tensor<i32>) -> tensor<2x?xf32, #stablehlo.bounds<?, 4>>
// IR-NEXT: return
// CHECK: result0: tensor<2x2xf32>{{.*}}3, 2{{.*}}3, 2
// CHECK: result1: tensor<1xf32>{{.*}}[3]
func.func @main() -> (!rows, tensor<1xf32>) {
  %size = ml_program.global_load @size : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %next = stablehlo.add %size, %one : tensor<i32>
  ml_program.global_store @size = %next : tensor<i32>
  %all = stablehlo.constant dense<[2.0, 1.0, 5.0, 7.0]> : tensor<4xf32>
  // BEYOND: results.mlir:[[@LINE+1]]:8: error: {{.*}}'stablehlo.set_dimension_size' has the size 5; expected 0 to 4
  %x = stablehlo.set_dimension_size %all, %size, dim = 0 : (tensor<4xf32>, tensor<i32>) -> !some
  %unit = stablehlo.constant dense<1.0> : tensor<f32>
  %y = chlo.broadcast_add %x, %unit : (!some, tensor<f32>) -> !some
  %rows = stablehlo.broadcast_in_dim %y, dims = [1] : (!some) -> !rows
  %largest, %where = chlo.top_k(%y, k = 1) : !some -> (tensor<1xf32>, tensor<1xi32>)
  return %rows, %largest : !rows, tensor<1xf32>
}
