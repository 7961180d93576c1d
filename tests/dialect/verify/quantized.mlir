// RUN: tensel opt %s --verify-diagnostics

func.func @other_scales(%x0: tensor<2x!quant.uniform<i8:f32, 0.5>>, %x1: tensor<2x!quant.uniform<i8:f32, 2.0:3>>) {
  %0 = "stablehlo.multiply"(%x0, %x1)
      : (tensor<2x!quant.uniform<i8:f32, 0.5>>, tensor<2x!quant.uniform<i8:f32, 2.0:3>>) -> tensor<2x!quant.uniform<i8:f32, 4.0>>
  return
}

func.func @other_storage(%x0: tensor<2x!quant.uniform<i8:f32, 0.5>>) {
  // expected-error @+1 {{has a result of element type}}
  %0 = "stablehlo.negate"(%x0) : (tensor<2x!quant.uniform<i8:f32, 0.5>>) -> tensor<2x!quant.uniform<u8:f32, 0.5>>
  return
}

func.func @per_axis_refused(%x0: tensor<1x!quant.uniform<i8:f32:0, {0.5}>>) {
  // expected-error @+1 {{or per-tensor quantized values}}
  %0 = "stablehlo.negate"(%x0)
      : (tensor<1x!quant.uniform<i8:f32:0, {0.5}>>) -> tensor<1x!quant.uniform<i8:f32:0, {0.5}>>
  return
}

func.func @per_axis_from_nowhere(%x0: tensor<1x!quant.uniform<i8:f32, 0.5>>, %x1: tensor<1x!quant.uniform<i8:f32, 0.5>>) {
  // expected-error @+1 {{but no such operand}}
  %0 = "stablehlo.add"(%x0, %x1)
      : (tensor<1x!quant.uniform<i8:f32, 0.5>>, tensor<1x!quant.uniform<i8:f32, 0.5>>) -> tensor<1x!quant.uniform<i8:f32:0, {0.5}>>
  return
}

func.func @scale_count(%x0: tensor<3x!quant.uniform<i8:f32:0, {0.5, 2.0}>>) {
  // expected-error @+1 {{the number of scales is not the size}}
  %0 = "stablehlo.uniform_dequantize"(%x0) : (tensor<3x!quant.uniform<i8:f32:0, {0.5, 2.0}>>) -> tensor<3xf32>
  return
}

func.func @expressed(%x0: tensor<3xf16>) {
  // expected-error @+1 {{expresses f32; expected f16}}
  %0 = "stablehlo.uniform_quantize"(%x0) : (tensor<3xf16>) -> tensor<3x!quant.uniform<i8:f32, 0.5>>
  return
}

func.func @axis_moves(%x0: tensor<2x3x!quant.uniform<i8:f32:0, {0.5, 2.0}>>) {
  %0 = "stablehlo.transpose"(%x0) {permutation = array<i64: 1, 0>}
      : (tensor<2x3x!quant.uniform<i8:f32:0, {0.5, 2.0}>>) -> tensor<3x2x!quant.uniform<i8:f32:1, {0.5, 2.0}>>
  return
}

func.func @scale_repeats(%x0: tensor<1x!quant.uniform<i8:f32:0, {0.5}>>) {
  %0 = "stablehlo.broadcast_in_dim"(%x0) {broadcast_dimensions = array<i64: 1>}
      : (tensor<1x!quant.uniform<i8:f32:0, {0.5}>>) -> tensor<3x2x!quant.uniform<i8:f32:1, {0.5, 0.5}>>
  return
}

func.func @axis_mixed(%x0: tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 2.0}>>) {
  // expected-error @+1 {{does not map quantized dimension 0}}
  %0 = "stablehlo.reshape"(%x0)
      : (tensor<2x2x!quant.uniform<i8:f32:0, {0.5, 2.0}>>) -> tensor<2x2x!quant.uniform<i8:f32:1, {0.5, 2.0}>>
  return
}

func.func @weights_alone(%x0: tensor<4x2xf32>, %x1: tensor<2x3x!quant.uniform<i8:f32, 0.5>>) {
  %0 = "stablehlo.dot_general"(%x0, %x1) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1],
      rhs_contracting_dimensions = [0]>} : (tensor<4x2xf32>, tensor<2x3x!quant.uniform<i8:f32, 0.5>>) -> tensor<4x3xf32>
  return
}

func.func @weights_with_zero_point(%x0: tensor<4x2xf32>, %x1: tensor<2x3x!quant.uniform<i8:f32, 0.5:7>>) {
  // expected-error @+1 {{has zero point 7}}
  %0 = "stablehlo.dot_general"(%x0, %x1) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1],
      rhs_contracting_dimensions = [0]>}
      : (tensor<4x2xf32>, tensor<2x3x!quant.uniform<i8:f32, 0.5:7>>) -> tensor<4x3xf32>
  return
}

func.func @contracted_axis(%x0: tensor<4x2xf32>, %x1: tensor<2x3x!quant.uniform<i8:f32:0, {0.5, 2.0}>>) {
  // expected-error @+1 {{the quantized one}}
  %0 = "stablehlo.dot_general"(%x0, %x1) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1],
      rhs_contracting_dimensions = [0]>}
      : (tensor<4x2xf32>, tensor<2x3x!quant.uniform<i8:f32:0, {0.5, 2.0}>>) -> tensor<4x3xf32>
  return
}
