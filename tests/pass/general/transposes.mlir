// RUN: tensel opt %s --stablehlo-defer-activation-transpose | FileCheck %s --check-prefix=SOME
// RUN: tensel opt %s --stablehlo-defer-activation-transpose=all | FileCheck %s

// SOME-LABEL: @layer
// SOME: %[[SUM:.*]] = stablehlo.add %arg0
// SOME-NEXT: %[[FIRST:.*]] = stablehlo.transpose %[[SUM]], dims = [0, 3, 1, 2]
// SOME-NEXT: stablehlo.tanh %[[FIRST]]
// CHECK-LABEL: @layer
// CHECK-NOT: transpose
// CHECK: dims = [3]
// CHECK-NOT: transpose
// CHECK: padding = dense<{{\[\[}}0, 0], [1, 0], [0, 2], [0, 0]]>
// CHECK-SAME: window_dimensions = array<i64: 1, 2, 3, 1>
// CHECK-NOT: transpose
// CHECK: stablehlo.concatenate {{.*}} dim = 3
// CHECK-NEXT: return
func.func @layer(%x: tensor<2x6x7x3xf32>, %low: tensor<f32>) -> tensor<2x6x7x6xf32> {
  %bias = stablehlo.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %0 = stablehlo.transpose %x, dims = [0, 3, 1, 2] : (tensor<2x6x7x3xf32>) -> tensor<2x3x6x7xf32>
  %1 = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<3xf32>) -> tensor<2x3x6x7xf32>
  %2 = stablehlo.add %0, %1 : tensor<2x3x6x7xf32>
  %3 = stablehlo.tanh %2 : tensor<2x3x6x7xf32>
  %4 = "stablehlo.reduce_window"(%3, %low) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %m = stablehlo.maximum %a, %b : tensor<f32>
    stablehlo.return %m : tensor<f32>
  }) {window_dimensions = array<i64: 1, 1, 2, 3>, padding = dense<[[0, 0], [0, 0], [1, 0], [0, 2]]> : tensor<4x2xi64>} : (tensor<2x3x6x7xf32>, tensor<f32>) -> tensor<2x3x6x7xf32>
  %5 = stablehlo.concatenate %4, %0, dim = 1 : (tensor<2x3x6x7xf32>, tensor<2x3x6x7xf32>) -> tensor<2x6x6x7xf32>
  %6 = stablehlo.transpose %5, dims = [0, 2, 3, 1] : (tensor<2x6x6x7xf32>) -> tensor<2x6x7x6xf32>
  return %6 : tensor<2x6x7x6xf32>
}

// CHECK-LABEL: @reduce
// CHECK-NEXT: stablehlo.reduce(%arg0 {{.*}} dimensions = [1]
// CHECK-NEXT: stablehlo.transpose %0, dims = [1, 0]
func.func @reduce(%x: tensor<2x3x4xf32>, %z: tensor<f32>) -> tensor<4x2xf32> {
  %0 = stablehlo.transpose %x, dims = [2, 0, 1] : (tensor<2x3x4xf32>) -> tensor<4x2x3xf32>
  %1 = stablehlo.reduce(%0 init: %z) applies stablehlo.add across dimensions = [2] : (tensor<4x2x3xf32>, tensor<f32>) -> tensor<4x2xf32>
  return %1 : tensor<4x2xf32>
}

// Moving it would take a second transpose.
// CHECK-LABEL: @blocked
// CHECK-NEXT: stablehlo.transpose %arg0
// CHECK-NEXT: stablehlo.add %0, %arg1
func.func @blocked(%x: tensor<2x3xf32>, %y: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = stablehlo.add %0, %y : tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// CHECK-LABEL: @product
// CHECK-NEXT: stablehlo.dot_general %arg0, %arg0, contracting_dims = [1] x [1]
func.func @product(%x: tensor<2x3xf32>) -> tensor<2x2xf32> {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = stablehlo.dot_general %x, %0, contracting_dims = [1] x [0] : (tensor<2x3xf32>, tensor<3x2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}
