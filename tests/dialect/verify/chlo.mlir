// RUN: tensel opt %s --verify-diagnostics

func.func @trailing(%x0: tensor<4x1xf32>, %x1: tensor<3xf32>) {
  %0 = "chlo.broadcast_add"(%x0, %x1) : (tensor<4x1xf32>, tensor<3xf32>) -> tensor<4x3xf32>
  return
}

func.func @placed(%x0: tensor<4x3xf32>, %x1: tensor<4xf32>) {
  %0 = "chlo.broadcast_add"(%x0, %x1) {broadcast_dimensions = array<i64: 0>}
      : (tensor<4x3xf32>, tensor<4xf32>) -> tensor<4x3xf32>
  return
}

func.func @clash(%x0: tensor<4x3xf32>, %x1: tensor<4xf32>) {
  // expected-error @+1 {{cannot broadcast shape [4] against [4, 3]}}
  %0 = "chlo.broadcast_add"(%x0, %x1) : (tensor<4x3xf32>, tensor<4xf32>) -> tensor<4x3xf32>
  return
}

func.func @like(%x0: tensor<4xf32>) {
  // expected-error @+1 {{expected tensor<4xi32>}}
  %0 = "chlo.constant_like"(%x0) {value = 1 : i32} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

func.func @top_k(%x0: tensor<4xf32>) {
  // expected-error @+1 {{takes 5 elements from the last dimension of shape [4]}}
  %0:2 = "chlo.top_k"(%x0) {k = 5} : (tensor<4xf32>) -> (tensor<5xf32>, tensor<5xi32>)
  return
}

func.func @ragged(%x0: tensor<8x4xf32>, %x1: tensor<2x4x6xf32>, %x2: tensor<2xi32>) {
  %0 = "chlo.ragged_dot"(%x0, %x1, %x2)
      {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1],
      rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}
      : (tensor<8x4xf32>, tensor<2x4x6xf32>, tensor<2xi32>) -> tensor<8x6xf32>
  return
}

func.func @groups(%x0: tensor<8x4xf32>, %x1: tensor<2x4x6xf32>, %x2: tensor<3xi32>) {
  // expected-error @+1 {{has a group dimension of shape [2]; expected [3]}}
  %0 = "chlo.ragged_dot"(%x0, %x1, %x2)
      {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1],
      rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}
      : (tensor<8x4xf32>, tensor<2x4x6xf32>, tensor<3xi32>) -> tensor<8x6xf32>
  return
}

func.func @scan(%x0: tensor<5xf32>, %x1: tensor<f32>) {
  %0:2 = "chlo.scan"(%x0, %x1) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    stablehlo.return %a0, %a0 : tensor<f32>, tensor<f32>
  }) {dimension = 0, operandSegmentSizes = array<i32: 1, 1>, resultSegmentSizes = array<i32: 1, 1>}
      : (tensor<5xf32>, tensor<f32>) -> (tensor<5xf32>, tensor<f32>)
  return
}

func.func @scan_length(%x0: tensor<5xf32>, %x1: tensor<f32>) {
  // expected-error @+1 {{has a scanned dimension of shape [4]; expected [5]}}
  %0:2 = "chlo.scan"(%x0, %x1) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    stablehlo.return %a0, %a0 : tensor<f32>, tensor<f32>
  }) {dimension = 0, operandSegmentSizes = array<i32: 1, 1>, resultSegmentSizes = array<i32: 1, 1>}
      : (tensor<5xf32>, tensor<f32>) -> (tensor<4xf32>, tensor<f32>)
  return
}
