// RUN: tensel opt %s --verify-diagnostics

func.func @features(%x0: tensor<2x3xf32>, %x1: tensor<2xf32>, %x2: tensor<2xf32>) {
  // expected-error @+1 {{has an operand of shape [2]; expected [3]}}
  %0:3 = "stablehlo.batch_norm_training"(%x0, %x1, %x2) {epsilon = 0.5 : f32, feature_index = 1}
      : (tensor<2x3xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<2x3xf32>, tensor<2xf32>, tensor<2xf32>)
  return
}

func.func @square(%x0: tensor<2x3xf32>) {
  // expected-error @+1 {{expected square matrices}}
  %0 = "stablehlo.cholesky"(%x0) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

func.func @sides(%x0: tensor<3x3xf32>, %x1: tensor<3x2xf32>) {
  // expected-error @+1 {{has a right-hand side of shape [3, 2]; expected [?, 3]}}
  %0 = "stablehlo.triangular_solve"(%x0, %x1) {left_side = false, lower = true, unit_diagonal = false,
      transpose_a = #stablehlo<transpose ADJOINT>} : (tensor<3x3xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  return
}

func.func @half_spectrum(%x0: tensor<2x9xf32>) {
  %0 = "stablehlo.fft"(%x0) {fft_type = #stablehlo<fft_type RFFT>, fft_length = array<i64: 9>}
      : (tensor<2x9xf32>) -> tensor<2x5xcomplex<f32>>
  return
}

func.func @whole_spectrum(%x0: tensor<9xcomplex<f32>>) {
  // expected-error @+1 {{has transformed dimensions of shape [9]; expected [5]}}
  %0 = "stablehlo.fft"(%x0) {fft_type = #stablehlo<fft_type IRFFT>, fft_length = array<i64: 9>}
      : (tensor<9xcomplex<f32>>) -> tensor<9xf32>
  return
}

func.func @normal_integers(%x0: tensor<i8>, %x1: tensor<i8>, %x2: tensor<1xi32>) {
  // expected-error @+1 {{expected floats}}
  %0 = "stablehlo.rng"(%x0, %x1, %x2) {rng_distribution = #stablehlo<rng_distribution NORMAL>}
      : (tensor<i8>, tensor<i8>, tensor<1xi32>) -> tensor<?xi8>
  return
}

func.func @state(%x0: tensor<3xui64>) {
  // expected-error @+1 {{expected tensor<3xui64>}}
  %0:2 = "stablehlo.rng_bit_generator"(%x0) {rng_algorithm = #stablehlo<rng_algorithm PHILOX>}
      : (tensor<3xui64>) -> (tensor<2xui64>, tensor<4xui32>)
  return
}
