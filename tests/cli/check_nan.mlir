// RUN: not tensel run %s --entry logarithm --check-nan 2>&1 | FileCheck %s --check-prefix=LOG
// RUN: tensel run %s --entry unused_filler --check-nan | FileCheck %s --check-prefix=UNUSED
// RUN: not tensel run %s --entry used_filler --check-nan 2>&1 | FileCheck %s --check-prefix=USED
// RUN: tensel run %s --entry beyond_size --check-nan | FileCheck %s --check-prefix=BEYOND

// LOG: model.py:3:8: error: 'stablehlo.log' makes a NaN at [1, 0] of its tensor<2x2xf32>, from -3
// LOG-NEXT: at entropy (model.py:3:8)
// LOG-NEXT: at loss (model.py:12:4)
func.func @logarithm() -> tensor<2x2xf32> {
  %x = stablehlo.constant dense<[[1.0, 0.0], [-3.0, 2.0]]> : tensor<2x2xf32>
  %0 = call @entropy(%x) : (tensor<2x2xf32>) -> tensor<2x2xf32> loc("loss"("model.py":12:4))
  %1 = stablehlo.sqrt %0 : tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

func.func private @entropy(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = stablehlo.log %x : tensor<2x2xf32> loc("entropy"("model.py":3:8))
  return %0 : tensor<2x2xf32>
}

func.func private @or_nan(%valid: tensor<2xi1>) -> tensor<2xf32> {
  %x = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %nan = stablehlo.constant dense<0x7FC00000> : tensor<f32>
  %fill = stablehlo.broadcast_in_dim %nan, dims = [] : (tensor<f32>) -> tensor<2xf32>
  // USED: check_nan.mlir:[[@LINE+1]]:8: error: 'stablehlo.select' makes a NaN at [1]
  %0 = stablehlo.select %valid, %x, %fill : tensor<2xi1>, tensor<2xf32>
  return %0 : tensor<2xf32>
}

// UNUSED: result0: tensor<2xf32> = [1, 2]
func.func @unused_filler() -> tensor<2xf32> {
  %valid = stablehlo.constant dense<true> : tensor<2xi1>
  %0 = call @or_nan(%valid) : (tensor<2xi1>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

func.func @used_filler() -> tensor<2xf32> {
  %valid = stablehlo.constant dense<[true, false]> : tensor<2xi1>
  %0 = call @or_nan(%valid) : (tensor<2xi1>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// What lies between a tensor's size and its bound is no part of it.
// BEYOND: result0: tensor<2xf32> = [2, 3]
!some = tensor<?xf32, #stablehlo.bounds<3>>
func.func @beyond_size() -> !some {
  %all = stablehlo.constant dense<[4.0, 9.0, -1.0]> : tensor<3xf32>
  %size = stablehlo.constant dense<2> : tensor<i32>
  %unknown = stablehlo.optimization_barrier %size : tensor<i32>
  %x = stablehlo.set_dimension_size %all, %unknown, dim = 0 : (tensor<3xf32>, tensor<i32>) -> !some
  %0 = stablehlo.sqrt %x : !some
  return %0 : !some
}
