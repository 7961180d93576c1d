// RUN: tensel opt %s --split-input-file --verify-diagnostics --legalize-tflite --canonicalize | FileCheck %s

!x = tensor<1x2x2x1x!quant.uniform<i8:f32, 0.5:-3>>
!weights = tensor<2x1x2x1x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
!bias = tensor<2x!quant.uniform<i32:f32:0, {0.25, 0.125}>>
!y = tensor<1x2x2x2x!quant.uniform<i8:f32, 2.0:10>>

// The input is padded with its zero point, and the bias gains 3 times each output's weights.
// CHECK-LABEL: @convolution(%arg0: tensor<1x2x2x1xi8>) -> tensor<1x2x2x2xi8>
// CHECK-DAG: %[[ZERO:.*]] = stablehlo.constant dense<-3> : tensor<i8>
// CHECK-DAG: stablehlo.constant dense<{{.*}}[109, 221]
// CHECK-DAG: stablehlo.constant dense<{{.*}}[1.250000e-01, 6.250000e-02]
// CHECK-DAG: stablehlo.pad %arg0, %[[ZERO]], low = [0, 0, 0, 0], high = [0, 0, 1, 0]
// CHECK-DAG: stablehlo.convolution{{.*}}(tensor<1x2x3x1xi8>, tensor<2x1x2x1xi8>) -> tensor<1x2x2x2xi32>
func.func @convolution(%x: !x) -> !y {
  %weights = "tfl.pseudo_qconst"() {value = dense<[[[[1], [2]]], [[[3], [4]]]]> : tensor<2x1x2x1xi8>} : () -> !weights
  %bias = "tfl.pseudo_qconst"() {value = dense<[100, 200]> : tensor<2xi32>} : () -> !bias
  %y = "tfl.conv_2d"(%x, %weights, %bias) {padding = "SAME"} : (!x, !weights, !bias) -> !y
  return %y : !y
}

// -----

!x = tensor<1x600x!quant.uniform<i16:f32, 1.0>>
!weights = tensor<1x600x!quant.uniform<i8:f32, 1.0>>
!y = tensor<1x1x!quant.uniform<i16:f32, 1.0>>

// Sums are wide only where these weights could overflow them.
// CHECK-LABEL: @sixteen_by_eight
// CHECK: stablehlo.dot_general{{.*}} -> tensor<1x1xi32>
// CHECK: stablehlo.dot_general{{.*}} -> tensor<1x1xi64>
func.func @sixteen_by_eight(%x: !x) -> (!y, !y) {
  %none = "tfl.no_value"() {value} : () -> none
  %small = "tfl.pseudo_qconst"() {value = dense<9> : tensor<1x600xi8>} : () -> !weights
  %large = "tfl.pseudo_qconst"() {value = dense<127> : tensor<1x600xi8>} : () -> !weights
  %0 = "tfl.fully_connected"(%x, %small, %none) : (!x, !weights, none) -> !y
  %1 = "tfl.fully_connected"(%x, %large, %none) : (!x, !weights, none) -> !y
  return %0, %1 : !y, !y
}

// -----

!x = tensor<1x2x!quant.uniform<i8:f32, 1.0>>
!weights = tensor<2x2x!quant.uniform<i8:f32:1, {1.0, 2.0}>>

func.func @scales_along_the_inputs(%x: !x, %weights: !weights) -> !x {
  %none = "tfl.no_value"() {value} : () -> none
  // expected-error @+1 {{has weights with scales along dimension 1; expected 0}}
  %y = "tfl.fully_connected"(%x, %weights, %none) : (!x, !weights, none) -> !x
  return %y : !x
}
