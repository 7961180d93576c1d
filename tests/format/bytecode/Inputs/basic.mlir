// Only what StableHLO 1.0 has, and no attribute at its default.
module @basic attributes {test.count = 2 : i32, test.list = [unit, @a::@b, array<i16: -1, 2>, 5.000000e-01 : f16, dense<[1, 2]> : tensor<2xui8>]} {
  func.func public @main(%image: tensor<1x6x2xf32> {test.name = "image"} loc("image"), %rows: tensor<3x1xi32>) -> tensor<3x4xf32> {
    %kernel = stablehlo.constant dense<[[[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]]]> : tensor<1x2x4xf32>
    %flags = stablehlo.constant dense<[true, false, false, true, true, false, true, false, false, true]> : tensor<10xi1>
    %narrow = stablehlo.constant dense<[-8, 7]> : tensor<2xi4>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %0 = stablehlo.convolution(%image, %kernel) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x6x2xf32>, tensor<1x2x4xf32>) -> tensor<1x3x4xf32> loc(callsite("layer"("net.py":7:3 to :20) at "main.py":2:1 to 4:9))
    %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<1x3x4xf32>, tensor<f32>) -> tensor<3x4xf32> loc(fused["a.py":1:1, "b.py":2:2])
    %2 = "stablehlo.gather"(%1, %rows) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, indices_are_sorted = true, slice_sizes = array<i64: 1, 4>}> : (tensor<3x4xf32>, tensor<3x1xi32>) -> tensor<3x4xf32>
    %3 = stablehlo.dot_general %2, %1, contracting_dims = [1] x [1], precision = [HIGHEST, DEFAULT] : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x3xf32>
    %4 = stablehlo.while(%value = %zero) : tensor<f32> cond {
      %more = stablehlo.compare LT, %value, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %more : tensor<i1>
    } do {
      %next = func.call @step(%value) : (tensor<f32>) -> tensor<f32>
      stablehlo.return %next : tensor<f32>
    }
    %5 = stablehlo.composite "test.step" %4 {composite_attributes = {size = 3 : i64}, decomposition = @step} : (tensor<f32>) -> tensor<f32>
    stablehlo.custom_call @sink(%5) {api_version = 2 : i32, called_computations = [@step], has_side_effect = true, operand_layouts = [dense<> : tensor<0xindex>], result_layouts = []} : (tensor<f32>) -> ()
    %6 = "stablehlo.all_gather"(%3) <{all_gather_dim = 0 : i64, channel_handle = #stablehlo.channel_handle<handle = 3, type = 0>, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, use_global_device_ids}> : (tensor<3x3xf32>) -> tensor<6x3xf32>
    return %2 : tensor<3x4xf32>
  }
  func.func private @step(%x: tensor<f32>) -> tensor<f32> {
    %0 = stablehlo.exponential %x : tensor<f32>
    return %0 : tensor<f32>
  }
  func.func private @types(tensor<?xcomplex<f64>, #stablehlo.bounds<8>>, tuple<!stablehlo.token, tensor<ui4>>, tensor<f8E5M2>, tensor<!quant.uniform<u8:f32, 0.5:3>>, tensor<2x!quant.uniform<i8<-127:127>:f32:0, {0.25, 2.0:-1}>>)
}
