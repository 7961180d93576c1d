// Each line comes back as it is written, also by way of the generic form.
// RUN: grep -v '^//' %s > %t
// RUN: tensel opt %s | diff - %t
// RUN: tensel opt %s --mlir-print-op-generic | tensel opt - | diff - %t
// RUN: tensel opt %s --mlir-print-debuginfo | tensel opt - | diff - %t
module @forms attributes {test.note = "all"} {
  sdy.mesh @grid = <["x"=2]>
  func.func private @declared(tensor<f32> {test.role = "in"}) -> (tensor<f32> {test.role = "out"})
  func.func @"needs quotes"() attributes {test.flag} {
    return
  }
  func.func public @elementwise(%arg0: tensor<2xf32>, %arg1: tensor<2xi1>) -> tensor<2xcomplex<f32>> {
    %c = stablehlo.constant dense<[1, -2]> : tensor<2xi32>
    %cst = stablehlo.constant dense<5.000000e-01> : tensor<f32>
    %cst_0 = stablehlo.constant() <{value = dense<3> : tensor<i8>}> : () -> tensor<!quant.uniform<i8:f32, 5.000000e-01:1>>
    %cst_1 = arith.constant dense<1> : tensor<i32>
    %0 = stablehlo.add %arg0, %arg0 : tensor<2xf32>
    %1 = stablehlo.convert %c : (tensor<2xi32>) -> tensor<2xf32>
    %2 = stablehlo.compare LT, %0, %1, TOTALORDER : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %3 = stablehlo.compare EQ, %0, %1 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %4 = stablehlo.select %arg1, %0, %1 : tensor<2xi1>, tensor<2xf32>
    %5 = stablehlo.clamp %cst, %4, %cst : (tensor<f32>, tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
    %6 = stablehlo.reduce_precision %5, format = e5m10 : tensor<2xf32>
    %7 = stablehlo.exponential %6 {result_accuracy = #stablehlo.result_accuracy<ulps = 2, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<2xf32>
    %8 = stablehlo.complex %6, %7 : tensor<2xcomplex<f32>>
    %9 = stablehlo.fft %8, type = IFFT, length = [2] : (tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>>
    %10 = chlo.erf %0 : tensor<2xf32> -> tensor<2xf32>
    %11 = chlo.broadcast_add %0, %cst : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
    %values, %indices = chlo.top_k(%0, k = 1) : tensor<2xf32> -> (tensor<1xf32>, tensor<1xi32>)
    %12 = call @declared(%cst) : (tensor<f32>) -> tensor<f32>
    check.expect_almost_eq %0, %1, tolerance = 1.000000e-02 : tensor<2xf32>
    check.expect_eq_const %c, dense<[1, -2]> : tensor<2xi32>
    check.expect_close %0, %1, max_ulp_difference = 3 : tensor<2xf32>, tensor<2xf32>
    return %9 : tensor<2xcomplex<f32>>
  }
  func.func @shapes(%arg0: tensor<4x6xf32>, %arg1: tensor<i32>, %arg2: tensor<f32>, %arg3: tensor<2xui64>) {
    %0 = stablehlo.iota dim = 1 : tensor<4x6xf32>
    %1 = stablehlo.slice %arg0 [1:3, 0:6:2] : (tensor<4x6xf32>) -> tensor<2x3xf32>
    %2 = stablehlo.dynamic_slice %arg0, %arg1, %arg1, sizes = [2, 3] : (tensor<4x6xf32>, tensor<i32>, tensor<i32>) -> tensor<2x3xf32>
    %3 = stablehlo.concatenate %1, %2, dim = 0 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<4x3xf32>
    %4 = stablehlo.pad %1, %arg2, low = [-1, 0], high = [0, 1], interior = [0, 1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<1x6xf32>
    %5 = stablehlo.broadcast_in_dim %arg2, dims = [] : (tensor<f32>) -> tensor<0x2xf32>
    %6 = stablehlo.set_dimension_size %arg0, %arg1, dim = 0 : (tensor<4x6xf32>, tensor<i32>) -> tensor<?x6xf32, #stablehlo.bounds<4, ?>>
    %7 = stablehlo.tuple %arg1, %arg2 : tuple<tensor<i32>, tensor<f32>>
    %8 = stablehlo.get_tuple_element %7[1] : (tuple<tensor<i32>, tensor<f32>>) -> tensor<f32>
    %9:2 = stablehlo.optimization_barrier %arg1, %8 : tensor<i32>, tensor<f32>
    %10 = stablehlo.after_all : !stablehlo.token
    %output_state, %output = stablehlo.rng_bit_generator %arg3, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3xui32>)
    %11 = stablehlo.custom_call @my.target(%9#1) {has_side_effect = true, output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>]} : (tensor<f32>) -> tensor<f32>
    %12 = stablehlo.composite "my.op" %11 {decomposition = @declared, version = 2 : i32} : (tensor<f32>) -> tensor<f32>
    %13 = sdy.sharding_constraint %arg0 <@grid, [{"x"}, {}]> : tensor<4x6xf32>
    %14 = sdy.manual_computation(%13) in_shardings=[<@grid, [{"x"}, {}]>] out_shardings=[<@grid, [{"x"}, {}]>] manual_axes={"x"} (%arg4: tensor<2x6xf32>) {
      sdy.return %arg4 : tensor<2x6xf32>
    } : (tensor<4x6xf32>) -> tensor<4x6xf32>
    return
  }
  func.func @products(%arg0: tensor<2x5x3xf32>, %arg1: tensor<2x3x4xf32>) {
    %0 = stablehlo.dot_general %arg0, %arg1, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [HIGH, DEFAULT] : (tensor<2x5x3xf32>, tensor<2x3x4xf32>) -> tensor<2x5x4xf32>
    %1 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [2] x [1], algorithm = <lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 3, allow_imprecise_accumulation = false> : (tensor<2x5x3xf32>, tensor<2x3x4xf32>) -> tensor<2x5x2x4xf32>
    %2 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, f, 0], window = {stride = [2], pad = [[1, 0]], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x5x3xf32>, tensor<2x3x4xf32>) -> tensor<2x4x3xf32>
    return
  }
  func.func @regions(%arg0: tensor<4xf32>, %arg1: tensor<f32>, %arg2: tensor<i1>) {
    %0 = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.maximum across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
    %1:2 = stablehlo.reduce(%arg0 init: %arg1), (%arg0 init: %0) across dimensions = [0] : (tensor<4xf32>, tensor<4xf32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
     reducer(%arg3: tensor<f32>, %arg5: tensor<f32>) (%arg4: tensor<f32>, %arg6: tensor<f32>)  {
      stablehlo.return %arg3, %arg6 : tensor<f32>, tensor<f32>
    }
    %2:2 = stablehlo.while(%iterArg = %arg2, %iterArg_0 = %arg1) : tensor<i1>, tensor<f32>
    cond {
      stablehlo.return %iterArg : tensor<i1>
    } do {
      %5 = func.call @declared(%iterArg_0) : (tensor<f32>) -> tensor<f32>
      stablehlo.return %iterArg, %5 : tensor<i1>, tensor<f32>
    }
    %3 = "stablehlo.sort"(%arg0) <{dimension = 0 : i64}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      stablehlo.return %arg2 : tensor<i1>
    }) {test.extra} : (tensor<4xf32>) -> tensor<4xf32>
    %4:2 = chlo.scan(%arg0) inits (%arg1) dimension=0  {
    ^bb0(%input: tensor<f32>, %carry: tensor<f32>):
      stablehlo.return %carry, %input : tensor<f32>, tensor<f32>
    } : (tensor<4xf32>, tensor<f32>) -> (tensor<4xf32>, tensor<f32>)
    return
  }
}
