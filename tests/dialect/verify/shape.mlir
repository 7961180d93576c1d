// RUN: tensel opt %s --verify-diagnostics

func.func @constant() {
  // expected-error @+1 {{expected tensor<3xi8>}}
  %0 = "stablehlo.constant"() {value = dense<1> : tensor<3xi8>} : () -> tensor<2xi8>
  return
}

func.func @iota() {
  // expected-error @+1 {{names dimension 1 in 'iota_dimension', but the rank is 1}}
  %0 = "stablehlo.iota"() {iota_dimension = 1} : () -> tensor<2xi8>
  return
}

func.func @reshape(%x0: tensor<2x3xi8>) {
  // expected-error @+1 {{reshapes 6 elements into 5}}
  %0 = "stablehlo.reshape"(%x0) : (tensor<2x3xi8>) -> tensor<5xi8>
  return
}

func.func @constant_shape(%x0: tensor<6xi8>) {
  %x1 = stablehlo.constant dense<[3, 2]> : tensor<2xi32>
  // expected-error @+1 {{has a result of shape [2, ?]; expected [3, 2]}}
  %0 = "stablehlo.dynamic_reshape"(%x0, %x1) : (tensor<6xi8>, tensor<2xi32>) -> tensor<2x?xi8>
  return
}

func.func @negative_shape() {
  %x0 = stablehlo.constant dense<-2> : tensor<1xi32>
  // expected-error @+1 {{expected none below 0}}
  %0 = "stablehlo.dynamic_iota"(%x0) {iota_dimension = 0} : (tensor<1xi32>) -> tensor<?xi8>
  return
}

func.func @broadcast(%x0: tensor<2xi8>) {
  // expected-error @+1 {{cannot broadcast dimension 0 of [2] to dimension 1 of [2, 3]}}
  %0 = "stablehlo.broadcast_in_dim"(%x0) {broadcast_dimensions = array<i64: 1>} : (tensor<2xi8>) -> tensor<2x3xi8>
  return
}

func.func @permutation(%x0: tensor<2x2xi8>) {
  // expected-error @+1 {{names dimension 1 twice}}
  %0 = "stablehlo.transpose"(%x0) {permutation = array<i64: 1, 1>} : (tensor<2x2xi8>) -> tensor<2x2xi8>
  return
}

func.func @narrowing(%x0: tensor<3xf32>) {
  %0 = "stablehlo.bitcast_convert"(%x0) : (tensor<3xf32>) -> tensor<3x4xi8>
  return
}

func.func @widening(%x0: tensor<3x2xi8>) {
  // expected-error @+1 {{expected a last dimension of 4}}
  %0 = "stablehlo.bitcast_convert"(%x0) : (tensor<3x2xi8>) -> tensor<3xf32>
  return
}

func.func @concatenate(%x0: tensor<2x3xi8>, %x1: tensor<4x5xi8>) {
  // expected-error @+1 {{has an operand of shape [4, 5]; expected [?, 3]}}
  %0 = "stablehlo.concatenate"(%x0, %x1) {dimension = 0} : (tensor<2x3xi8>, tensor<4x5xi8>) -> tensor<6x3xi8>
  return
}

func.func @slice(%x0: tensor<4xi8>) {
  // expected-error @+1 {{takes 3:5 from dimension 0 of shape [4]}}
  %0 = "stablehlo.slice"(%x0) {start_indices = array<i64: 3>, limit_indices = array<i64: 5>, strides = array<i64: 1>}
      : (tensor<4xi8>) -> tensor<2xi8>
  return
}

func.func @negative_pad(%x0: tensor<4xi8>, %x1: tensor<i8>) {
  // expected-error @+1 {{negative size}}
  %0 = "stablehlo.pad"(%x0, %x1) {edge_padding_low = array<i64: -5>, edge_padding_high = array<i64: 0>,
      interior_padding = array<i64: 0>} : (tensor<4xi8>, tensor<i8>) -> tensor<0xi8>
  return
}

func.func @overflowing_pad(%x0: tensor<5xi8>, %x1: tensor<i8>) {
  // expected-error @+1 {{too large for 64 bits}}
  %0 = "stablehlo.pad"(%x0, %x1) {edge_padding_low = array<i64: 0>, edge_padding_high = array<i64: 0>,
      interior_padding = array<i64: 4611686018427387904>} : (tensor<5xi8>, tensor<i8>) -> tensor<5xi8>
  return
}

func.func @start_indices(%x0: tensor<4x4xi8>, %x1: tensor<i32>) {
  // expected-error @+1 {{has 1 start indices; expected 2}}
  %0 = "stablehlo.dynamic_slice"(%x0, %x1) {slice_sizes = array<i64: 1, 1>}
      : (tensor<4x4xi8>, tensor<i32>) -> tensor<1x1xi8>
  return
}

func.func @update(%x0: tensor<?xi8, #stablehlo.bounds<4>>, %x1: tensor<5xi8>, %x2: tensor<i32>) {
  // expected-error @+1 {{does not fit into [<=4]}}
  %0 = "stablehlo.dynamic_update_slice"(%x0, %x1, %x2)
      : (tensor<?xi8, #stablehlo.bounds<4>>, tensor<5xi8>, tensor<i32>) -> tensor<?xi8>
  return
}
