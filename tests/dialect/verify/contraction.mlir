// RUN: tensel opt %s --verify-diagnostics

func.func @mixed_elements(%x0: tensor<4x2xi8>, %x1: tensor<2x3xui8>) {
  %0 = "stablehlo.dot_general"(%x0, %x1) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1],
      rhs_contracting_dimensions = [0]>} : (tensor<4x2xi8>, tensor<2x3xui8>) -> tensor<4x3xi32>
  return
}

func.func @depth(%x0: tensor<4x2xf32>, %x1: tensor<5x3xf32>) {
  // expected-error @+1 {{has right contracting dimensions of shape [5]; expected [2]}}
  %0 = "stablehlo.dot_general"(%x0, %x1) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1],
      rhs_contracting_dimensions = [0]>} : (tensor<4x2xf32>, tensor<5x3xf32>) -> tensor<4x3xf32>
  return
}

func.func @beyond_rank(%x0: tensor<4xf32>, %x1: tensor<4xf32>) {
  // expected-error @+1 {{names dimension 1 in the roles of its left operand}}
  %0 = "stablehlo.dot_general"(%x0, %x1) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1],
      rhs_contracting_dimensions = [0]>} : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  return
}

func.func @dot_rank(%x0: tensor<2x2x2xf32>, %x1: tensor<2xf32>) {
  // expected-error @+1 {{expected vectors or matrices}}
  %0 = "stablehlo.dot"(%x0, %x1) : (tensor<2x2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return
}

func.func @equation(%x0: tensor<4x2xf32>, %x1: tensor<3xf32>) {
  // expected-error @+1 {{gives 'j' two sizes}}
  %0 = "stablehlo.einsum"(%x0, %x1) {einsum_config = "ij,j->i"} : (tensor<4x2xf32>, tensor<3xf32>) -> tensor<4xf32>
  return
}

func.func @grouped(%x0: tensor<1x8x4xf32>, %x1: tensor<3x2x6xf32>) {
  %0 = "stablehlo.convolution"(%x0, %x1) {dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>,
      feature_group_count = 2, batch_group_count = 1} : (tensor<1x8x4xf32>, tensor<3x2x6xf32>) -> tensor<1x6x6xf32>
  return
}

func.func @features(%x0: tensor<1x8x4xf32>, %x1: tensor<3x2x6xf32>) {
  // expected-error @+1 {{has kernel input features of shape [2]; expected [4]}}
  %0 = "stablehlo.convolution"(%x0, %x1) {dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>,
      feature_group_count = 1, batch_group_count = 1} : (tensor<1x8x4xf32>, tensor<3x2x6xf32>) -> tensor<1x6x6xf32>
  return
}

func.func @groups(%x0: tensor<1x8x4xf32>, %x1: tensor<3x2x6xf32>) {
  // expected-error @+1 {{cannot split 4 input features into 3 groups}}
  %0 = "stablehlo.convolution"(%x0, %x1) {dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>,
      feature_group_count = 3, batch_group_count = 1} : (tensor<1x8x4xf32>, tensor<3x2x6xf32>) -> tensor<1x6x6xf32>
  return
}

func.func @stride(%x0: tensor<1x8x4xf32>, %x1: tensor<3x2x6xf32>) {
  // expected-error @+1 {{expected positive numbers}}
  %0 = "stablehlo.convolution"(%x0, %x1) {dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>,
      feature_group_count = 2, batch_group_count = 1, window_strides = array<i64: 0>}
      : (tensor<1x8x4xf32>, tensor<3x2x6xf32>) -> tensor<1x6x6xf32>
  return
}

func.func @padded(%x0: tensor<1x8x4xf32>, %x1: tensor<3x2x6xf32>) {
  // expected-error @+1 {{expected tensor<1x8x6xf32>}}
  %0 = "stablehlo.convolution"(%x0, %x1) {dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>,
      feature_group_count = 2, batch_group_count = 1, padding = dense<1> : tensor<1x2xi64>}
      : (tensor<1x8x4xf32>, tensor<3x2x6xf32>) -> tensor<1x6x6xf32>
  return
}

func.func @padding_operand(%x0: tensor<1x8x4xf32>, %x1: tensor<3x2x6xf32>, %x2: tensor<2x2xi32>) {
  // expected-error @+1 {{has padding of shape [2, 2]; expected [1, 2]}}
  %0 = "stablehlo.dynamic_conv"(%x0, %x1, %x2) {dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>,
      feature_group_count = 2, batch_group_count = 1}
      : (tensor<1x8x4xf32>, tensor<3x2x6xf32>, tensor<2x2xi32>) -> tensor<1x?x6xf32>
  return
}
