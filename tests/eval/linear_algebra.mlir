// RUN: tensel run %s --engine reference

// In bf16, 256 + 1 is 256.
func.func @narrow_products_are_summed_wide() {
  %a = stablehlo.constant dense<[256.0, 1.0, 1.0]> : tensor<3xbf16>
  %b = stablehlo.constant dense<1.0> : tensor<3xbf16>
  %c = stablehlo.dot_general %a, %b, contracting_dims = [0] x [0] : (tensor<3xbf16>, tensor<3xbf16>) -> tensor<bf16>
  check.expect_eq_const %c, dense<258.0> : tensor<bf16>
  return
}

func.func @batches_may_come_last() {
  %a = stablehlo.constant dense<[[100, 2], [100, 3]]> : tensor<2x2xi8>
  %b = stablehlo.constant dense<[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]> : tensor<2x2x2xi8>
  %c = stablehlo.dot_general %a, %b, batching_dims = [1] x [0], contracting_dims = [0] x [2]
    : (tensor<2x2xi8>, tensor<2x2x2xi8>) -> tensor<2x2xi32>
  check.expect_eq_const %c, dense<[[300, 700], [28, 38]]> : tensor<2x2xi32>
  return
}

func.func @weights_alone_may_be_quantized() {
  %x = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %weights = stablehlo.constant() {value = dense<[[2, 4], [6, 8]]> : tensor<2x2xi8>} : () -> tensor<2x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>
  %y = stablehlo.dot_general %x, %weights, contracting_dims = [0] x [0]
    : (tensor<2xf32>, tensor<2x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>) -> tensor<2xf32>
  check.expect_eq_const %y, dense<[7.0, 5.0]> : tensor<2xf32>
  return
}

func.func @groups_of_features_and_of_batches() {
  %features = stablehlo.constant dense<[[[1, 2, 3], [4, 5, 6]]]> : tensor<1x2x3xi32>
  %kernel = stablehlo.constant dense<[[[1, 10]], [[100, 0]]]> : tensor<2x1x2xi32>
  %y = stablehlo.convolution(%features, %kernel) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[1, 0]]}
    {batch_group_count = 1 : i64, feature_group_count = 2 : i64} : (tensor<1x2x3xi32>, tensor<2x1x2xi32>) -> tensor<1x2x3xi32>
  check.expect_eq_const %y, dense<[[[10, 21, 32], [0, 400, 500]]]> : tensor<1x2x3xi32>
  %z = stablehlo.convolution(%features, %kernel) dim_numbers = [f, b, 0]x[o, i, 0]->[0, b, f], window = {reverse = [true]}
    {batch_group_count = 2 : i64, feature_group_count = 1 : i64} : (tensor<1x2x3xi32>, tensor<2x1x2xi32>) -> tensor<2x1x2xi32>
  check.expect_eq_const %z, dense<[[[12, 500]], [[23, 600]]]> : tensor<2x1x2xi32>
  return
}

// The rows transform to (10, -2 + 2i, -2) and (1, -i, -1); the result is their sum and their difference.
func.func @real_transforms_in_two_dimensions() {
  %x = stablehlo.constant dense<[[1.0, 2.0, 3.0, 4.0], [0.0, 1.0, 0.0, 0.0]]> : tensor<2x4xf32>
  %y = stablehlo.fft %x, type = RFFT, length = [2, 4] : (tensor<2x4xf32>) -> tensor<2x3xcomplex<f32>>
  check.expect_eq_const %y, dense<[[(11.0, 0.0), (-2.0, 1.0), (-3.0, 0.0)], [(9.0, 0.0), (-2.0, 3.0), (-1.0, 0.0)]]>
    : tensor<2x3xcomplex<f32>>
  %back = stablehlo.fft %y, type = IRFFT, length = [2, 4] : (tensor<2x3xcomplex<f32>>) -> tensor<2x4xf32>
  check.expect_eq %back, %x : tensor<2x4xf32>
  return
}

func.func @narrow_floats_are_factored_too() {
  %a = stablehlo.constant dense<[[4.0, 2.0], [2.0, 10.0]]> : tensor<2x2xf16>
  %factor = stablehlo.cholesky %a, lower = true : tensor<2x2xf16>
  check.expect_eq_const %factor, dense<[[2.0, 0.0], [1.0, 3.0]]> : tensor<2x2xf16>
  return
}

// The operands take the result's type first, so these terms neither vanish nor cancel.
func.func @a_boolean_sum_is_any_product() {
  %a = stablehlo.constant dense<[[0.5, 0.0], [1.0, -1.0], [0.0, 0.0]]> : tensor<3x2xf32>
  %b = stablehlo.constant dense<1.0> : tensor<2xf32>
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3xi1>
  check.expect_eq_const %c, dense<[true, true, false]> : tensor<3xi1>
  return
}
