// A convolution, a product and a reduction, with weights that are computed and packed.
func.func private @ramp(%x: tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<1x4x4x4xf32>
  %y = stablehlo.maximum %x, %zero : tensor<1x4x4x4xf32>
  return %y : tensor<1x4x4x4xf32>
}

func.func @main(%x: tensor<1x4x4x2xf32> loc("x")) -> tensor<1xf32> {
  %kernel = stablehlo.constant dense<[[[[0.5, -1.0, 0.25, 2.0], [1.5, 0.75, -0.5, 1.0]]]]> : tensor<1x1x2x4xf32>
  %0 = stablehlo.convolution(%x, %kernel) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {}
    {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
    : (tensor<1x4x4x2xf32>, tensor<1x1x2x4xf32>) -> tensor<1x4x4x4xf32> loc("first"("model.py":3:8))
  %1 = call @ramp(%0) : (tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
  %2 = stablehlo.reshape %1 : (tensor<1x4x4x4xf32>) -> tensor<1x64xf32>
  %steps = stablehlo.iota dim = 0 : tensor<1024xf32>
  %waves = stablehlo.sine %steps : tensor<1024xf32>
  %weights = stablehlo.reshape %waves : (tensor<1024xf32>) -> tensor<64x16xf32>
  %3 = stablehlo.dot_general %2, %weights, contracting_dims = [1] x [0]
    : (tensor<1x64xf32>, tensor<64x16xf32>) -> tensor<1x16xf32>
  %4 = stablehlo.tanh %3 : tensor<1x16xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %5 = stablehlo.reduce(%4 init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<1x16xf32>, tensor<f32>) -> tensor<1xf32>
  return %5 : tensor<1xf32>
}
