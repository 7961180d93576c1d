// RUN: not tensel bench %s 2>&1 | FileCheck %s

func.func @main(%x: tensor<4xf32>, %size: tensor<i32>) -> tensor<?xf32, #stablehlo.bounds<4>> {
  // CHECK: bounded.mlir:[[@LINE+1]]:8: error: {{.*}} sets a size that is only known at run time
  %0 = stablehlo.set_dimension_size %x, %size, dim = 0 : (tensor<4xf32>, tensor<i32>) -> tensor<?xf32, #stablehlo.bounds<4>>
  return %0 : tensor<?xf32, #stablehlo.bounds<4>>
}
