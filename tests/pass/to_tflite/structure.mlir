// RUN: tensel opt %s --split-input-file --prepare-for-tflite --legalize-to-tflite | FileCheck %s
// RUN: tensel opt %s --split-input-file --prepare-for-tflite > %t
// RUN: tensel opt %s --split-input-file --prepare-for-tflite --prepare-for-tflite | diff %t -

// The stored integers are transposed, and their quantized axis with them. The loop's body holds them itself, takes
// what else it captures as an argument, and copies the carries that change places.
// CHECK-LABEL: @loop
// CHECK: "tfl.while"(%arg0, %arg1, %arg2)
// CHECK: call @tfl.while_cond
// CHECK: call @tfl.while_body
// CHECK: func.func private @tfl.while_body
// CHECK: "tfl.pseudo_qconst"
// CHECK-SAME: i8:f32:0
// CHECK-SAME: dense<{{\[}}[1, 3], [2, 4]]>
// CHECK: "tfl.dequantize"
// CHECK: %[[PRODUCT:.*]] = "tfl.fully_connected"(%arg1
// CHECK: %[[COPY:.*]] = "tfl.reshape"(%arg0
// CHECK: return %[[PRODUCT]], %[[COPY]], %arg2
!f = tensor<1x2xf32>
!w = tensor<2x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>
func.func @loop(%x: !f, %y: !f, %goes_on: tensor<i1>) -> !f {
  %stored = stablehlo.constant() {value = dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>} : () -> !w
  %weights = stablehlo.uniform_dequantize %stored : (!w) -> tensor<2x2xf32>
  %0:2 = stablehlo.while(%a = %x, %b = %y) : !f, !f
  cond {
    stablehlo.return %goes_on : tensor<i1>
  } do {
    %1 = stablehlo.dot_general %b, %weights, contracting_dims = [1] x [0] : (!f, tensor<2x2xf32>) -> !f
    stablehlo.return %1, %a : !f, !f
  }
  return %0#0 : !f
}

// -----

// CHECK-LABEL: @half_weights
// CHECK: "tfl.pseudo_const"{{.*}}tensor<3x2xf16>
// CHECK-NEXT: "tfl.dequantize"
// CHECK: "tfl.fully_connected"
// CHECK: "tfl.softmax"
func.func @half_weights(%x: tensor<4x2xf32>) -> tensor<4x3xf32> {
  %stored = stablehlo.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf16>
  %weights = stablehlo.convert %stored : (tensor<2x3xf16>) -> tensor<2x3xf32>
  %0 = stablehlo.dot_general %x, %weights, contracting_dims = [1] x [0] : (tensor<4x2xf32>, tensor<2x3xf32>) -> tensor<4x3xf32>
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %1 = stablehlo.reduce(%0 init: %lowest) applies stablehlo.maximum across dimensions = [1] : (tensor<4x3xf32>, tensor<f32>) -> tensor<4xf32>
  %2 = stablehlo.broadcast_in_dim %1, dims = [0] : (tensor<4xf32>) -> tensor<4x3xf32>
  %3 = stablehlo.subtract %0, %2 : tensor<4x3xf32>
  %4 = stablehlo.exponential %3 : tensor<4x3xf32>
  %5 = stablehlo.reduce(%4 init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<4x3xf32>, tensor<f32>) -> tensor<4xf32>
  %6 = stablehlo.broadcast_in_dim %5, dims = [0] : (tensor<4xf32>) -> tensor<4x3xf32>
  %7 = stablehlo.divide %4, %6 : tensor<4x3xf32>
  return %7 : tensor<4x3xf32>
}

// -----

// CHECK-LABEL: @count(%arg0: tensor<f32>) -> tensor<f32>
// CHECK-NEXT: "tfl.call_once"() <{session_init_function = "initialize"}>
// CHECK-NEXT: %[[HANDLE:.*]] = "tfl.var_handle"{{.*}}shared_name = "total"
// CHECK-NEXT: %[[BEFORE:.*]] = "tfl.read_variable"(%[[HANDLE]])
// CHECK-NEXT: %[[AFTER:.*]] = tfl.add %arg0, %[[BEFORE]]
// CHECK-NEXT: "tfl.assign_variable"(%[[HANDLE]], %[[AFTER]])
// CHECK: func.func private @initialize
// CHECK: dense<5.000000e+00>
// CHECK: "tfl.assign_variable"
func.func @count(%x: tensor<f32>, %total: tensor<f32> {tensel.state = "total", tensel.initial_value = dense<5.0> : tensor<f32>})
    -> (tensor<f32>, tensor<f32> {tensel.state = "total"}) {
  %0 = stablehlo.add %x, %total : tensor<f32>
  return %0, %0 : tensor<f32>, tensor<f32>
}

// -----

// CHECK-LABEL: @bounded
// CHECK-SAME: -> tensor<?x2xf32>
// CHECK: %[[SIZES:.*]] = "tfl.concatenation"
// CHECK: "tfl.slice"(%arg0, %{{.*}}, %[[SIZES]])
!bounded = tensor<?x2xf32, #stablehlo.bounds<5, ?>>
func.func @bounded(%x: tensor<5x2xf32>, %size: tensor<i32>) -> !bounded {
  %0 = stablehlo.set_dimension_size %x, %size, dim = 0 : (tensor<5x2xf32>, tensor<i32>) -> !bounded
  return %0 : !bounded
}
