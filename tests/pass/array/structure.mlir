// RUN: tensel opt %s --split-input-file --legalize-arrays | FileCheck %s

// CHECK-LABEL: @named_ops
// CHECK: stablehlo.composite "tensel.softmax" {{.*}}beta = 2.0
// CHECK: stablehlo.composite "tensel.resize" {{.*}}method = "nearest"
// A whole-numbered enlargement is a view.
// CHECK: func.func private @tensel.resize
// CHECK-NOT: gather
func.func @named_ops(%x: tensor<1x2x2x3xf32>) -> tensor<*xf32> {
  %size = arith.constant dense<4> : tensor<2xi32>
  %0 = "tfl.softmax"(%x) {beta = 2.0 : f32} : (tensor<1x2x2x3xf32>) -> tensor<*xf32>
  %1 = "tfl.resize_nearest_neighbor"(%0, %size) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// -----

// CHECK-LABEL: @weights_stay_in_place
// CHECK-NEXT: stablehlo.convolution(%arg0, %arg1) {{.*}}x[o, 0, 1, i]
func.func @weights_stay_in_place(%x: tensor<1x4x4x2xf32>, %w: tensor<3x1x1x2xf32>) -> tensor<*xf32> {
  %none = "tfl.no_value"() : () -> none
  %0 = "tfl.conv_2d"(%x, %w, %none) : (tensor<1x4x4x2xf32>, tensor<3x1x1x2xf32>, none) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

// The ends of x[i:i + 2] are unknown, but their distance is not.
// CHECK-LABEL: @window
// CHECK-SAME: -> tensor<2xf32>
// CHECK: stablehlo.dynamic_slice
func.func @window(%x: tensor<9xf32>, %i: tensor<1xi32>) -> tensor<*xf32> {
  %one = arith.constant dense<1> : tensor<1xi32>
  %two = arith.constant dense<2> : tensor<1xi32>
  %end = "tf.AddV2"(%i, %two) : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  %0 = "tf.StridedSlice"(%x, %i, %end, %one) : (tensor<9xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
