// RUN: tensel opt %s --fuse-tflite-quantization | FileCheck %s --check-prefixes=CHECK,PLAIN
// RUN: tensel opt %s --fuse-tflite-quantization=hybrid | FileCheck %s --check-prefixes=CHECK,HYBRID

!f = tensor<1x2xf32>
!a = tensor<1x2x!quant.uniform<i8:f32, 0.5:3>>
!b = tensor<1x2x!quant.uniform<i8:f32, 0.25:-1>>
!w = tensor<2x2x!quant.uniform<i8:f32:0, {0.125, 0.25}>>

// The bias is in steps of 0.5 * 0.125 and 0.5 * 0.25. The quantization reaches the product through the reshape.
// CHECK-LABEL: @dense
// CHECK: dense<[16, -24]> : tensor<2xi32>
// CHECK-SAME: i32:f32:0, {6.250000e-02,1.250000e-01}
// CHECK-NEXT: "tfl.fully_connected"(%arg0, {{.*}} -> tensor<1x2x!quant.uniform<i8:f32, 2.500000e-01:-1>>
// CHECK-NOT: quantize"
// CHECK: return
func.func @dense(%x: !a) -> tensor<2x!quant.uniform<i8:f32, 0.25:-1>> {
  %0 = "tfl.dequantize"(%x) : (!a) -> !f
  %w = "tfl.pseudo_qconst"() {value = dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>} : () -> !w
  %1 = "tfl.dequantize"(%w) : (!w) -> tensor<2x2xf32>
  %bias = "tfl.pseudo_const"() {value = dense<[1.0, -3.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %2 = "tfl.fully_connected"(%0, %1, %bias) : (!f, tensor<2x2xf32>, tensor<2xf32>) -> !f
  %shape = "tfl.pseudo_const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %3 = "tfl.reshape"(%2, %shape) : (!f, tensor<1xi32>) -> tensor<2xf32>
  %4 = "tfl.quantize"(%3) : (tensor<2xf32>) -> tensor<2x!quant.uniform<i8:f32, 0.25:-1>>
  return %4 : tensor<2x!quant.uniform<i8:f32, 0.25:-1>>
}

// CHECK-LABEL: @float_input
// PLAIN: tfl.dequantize
// HYBRID-NOT: tfl.dequantize
// HYBRID: asymmetric_quantize_inputs = true
func.func @float_input(%x: !f) -> !f {
  %w = "tfl.pseudo_qconst"() {value = dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>} : () -> !w
  %0 = "tfl.dequantize"(%w) : (!w) -> tensor<2x2xf32>
  %none = "tfl.no_value"() {value} : () -> none
  %1 = "tfl.fully_connected"(%x, %0, %none) : (!f, tensor<2x2xf32>, none) -> !f
  return %1 : !f
}

// CHECK-LABEL: @fixed_scale
// CHECK-NEXT: "tfl.logistic"(%arg0) {{.*}} -> tensor<1x2x!quant.uniform<i8:f32, 3.906250e-03:-128>>
// CHECK-NEXT: "tfl.quantize"
// CHECK-NEXT: return
func.func @fixed_scale(%x: !a) -> !b {
  %0 = "tfl.dequantize"(%x) : (!a) -> !f
  %1 = "tfl.logistic"(%0) : (!f) -> !f
  %2 = "tfl.quantize"(%1) : (!f) -> !b
  return %2 : !b
}

// CHECK-LABEL: @different_scales
// CHECK-NEXT: %[[X:.*]] = "tfl.quantize"(%arg0)
// CHECK-NEXT: tfl.maximum{{.*}}%[[X]], %arg1
// CHECK-NEXT: return
func.func @different_scales(%x: !a, %y: !b) -> !b {
  %0 = "tfl.dequantize"(%x) : (!a) -> !f
  %1 = "tfl.dequantize"(%y) : (!b) -> !f
  %2 = "tfl.maximum"(%0, %1) : (!f, !f) -> !f
  %3 = "tfl.quantize"(%2) : (!f) -> !b
  return %3 : !b
}

// 1.5 is three steps, but 1.6 is between two.
// CHECK-LABEL: @exact_constants_only
// CHECK: dense<6> : tensor<i8>
// CHECK: tfl.minimum{{.*}}%arg0
// CHECK: tfl.dequantize
// CHECK: tfl.maximum{{.*}} -> tensor<1x2xf32>
func.func @exact_constants_only(%x: !a) -> !f {
  %0 = "tfl.dequantize"(%x) : (!a) -> !f
  %exact = "tfl.pseudo_const"() {value = dense<1.5> : tensor<f32>} : () -> tensor<f32>
  %1 = "tfl.minimum"(%0, %exact) : (!f, tensor<f32>) -> !f
  %inexact = "tfl.pseudo_const"() {value = dense<1.6> : tensor<f32>} : () -> tensor<f32>
  %2 = "tfl.maximum"(%1, %inexact) : (!f, tensor<f32>) -> !f
  return %2 : !f
}

// There is no quantized sine, and the sum is also wanted as floats.
// CHECK-LABEL: @left_in_floats
// CHECK: "tfl.sin"{{.*}} -> tensor<1x2xf32>
// CHECK: tfl.add{{.*}}tensor<1x2xf32>
func.func @left_in_floats(%x: !a) -> (!b, !b, !f) {
  %0 = "tfl.dequantize"(%x) : (!a) -> !f
  %1 = "tfl.sin"(%0) : (!f) -> !f
  %2 = "tfl.quantize"(%1) : (!f) -> !b
  %3 = "tfl.add"(%0, %0) : (!f, !f) -> !f
  %4 = "tfl.quantize"(%3) : (!f) -> !b
  return %2, %4, %3 : !b, !b, !f
}

// CHECK-LABEL: @negation
// CHECK-NEXT: tfl.pseudo_qconst
// CHECK-NEXT: tfl.mul(%arg0
// CHECK-NEXT: return
func.func @negation(%x: !a) -> !b {
  %0 = "tfl.dequantize"(%x) : (!a) -> !f
  %1 = "tfl.neg"(%0) : (!f) -> !f
  %2 = "tfl.quantize"(%1) : (!f) -> !b
  return %2 : !b
}

// CHECK-LABEL: @narrow_range
// CHECK-DAG: dense<-8> : tensor<i8>
// CHECK-DAG: dense<7> : tensor<i8>
// CHECK-DAG: tfl.maximum
// CHECK-DAG: tfl.minimum
func.func @narrow_range(%x: !f) -> tensor<1x2x!quant.uniform<i8<-8:7>:f32, 0.5>> {
  %0 = "tfl.quantize"(%x) : (!f) -> tensor<1x2x!quant.uniform<i8<-8:7>:f32, 0.5>>
  return %0 : tensor<1x2x!quant.uniform<i8<-8:7>:f32, 0.5>>
}
