// RUN: tensel run %s --engine reference --output %t.before.npz
// RUN: tensel opt %s --convolution-channels-last -o %t.mlir
// RUN: FileCheck %s  < %t.mlir
// RUN: tensel run %t.mlir --engine reference --output %t.after.npz
// RUN: cmp %t.before.npz %t.after.npz
// RUN: tensel run %s --no-fold --output %t.native.npz
// RUN: cmp %t.before.npz %t.native.npz

// The whole pipeline leaves no transpose between the layers.
// RUN: tensel opt %s --prepare-for-codegen=fold=false | FileCheck %s --check-prefix=PIPELINE
// PIPELINE: %[[FIRST:.*]] = stablehlo.convolution
// PIPELINE: %[[ACTIVE:.*]] = stablehlo.abs %[[FIRST]]
// PIPELINE: stablehlo.convolution(%[[ACTIVE]],

// CHECK-COUNT-2: dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]
func.func @main() -> tensor<2x2x2x1xi32> {
  %numbers = stablehlo.iota dim = 0 : tensor<160xi32>
  %x = stablehlo.reshape %numbers : (tensor<160xi32>) -> tensor<2x4x5x4xi32>
  %first = stablehlo.slice %numbers [3:75] : (tensor<160xi32>) -> tensor<72xi32>
  %k = stablehlo.reshape %first : (tensor<72xi32>) -> tensor<6x2x3x2xi32>
  %0 = stablehlo.convolution(%x, %k) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {stride = [2, 1], pad = [[1, 1], [0, 0]]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64} : (tensor<2x4x5x4xi32>, tensor<6x2x3x2xi32>) -> tensor<2x6x3x3xi32>
  %1 = stablehlo.abs %0 : tensor<2x6x3x3xi32>
  %l = stablehlo.reshape %first : (tensor<72xi32>) -> tensor<2x6x3x2xi32>
  %2 = stablehlo.convolution(%1, %l) dim_numbers = [b, f, 0, 1]x[0, i, 1, o]->[f, 0, b, 1], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x6x3x3xi32>, tensor<2x6x3x2xi32>) -> tensor<2x2x2x1xi32>
  return %2 : tensor<2x2x2x1xi32>
}
