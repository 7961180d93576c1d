// RUN: tensel run %s --engine reference

// 1 9 2 9 3 9 4, less one element in front and plus one behind.
func.func @pad_cuts_after_spreading() {
  %x = stablehlo.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %nine = stablehlo.constant dense<9> : tensor<i32>
  %y = stablehlo.pad %x, %nine, low = [-1], high = [1], interior = [1] : (tensor<4xi32>, tensor<i32>) -> tensor<7xi32>
  check.expect_eq_const %y, dense<[9, 2, 9, 3, 9, 4, 9]> : tensor<7xi32>
  return
}

func.func @views_compose() {
  %x = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi16>
  %turned = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xi16>) -> tensor<3x2xi16>
  %reversed = stablehlo.reverse %turned, dims = [0] : tensor<3x2xi16>
  %ends = stablehlo.slice %reversed [0:3:2, 1:2] : (tensor<3x2xi16>) -> tensor<2x1xi16>
  %spread = stablehlo.broadcast_in_dim %ends, dims = [1, 0] : (tensor<2x1xi16>) -> tensor<2x2xi16>
  %joined = stablehlo.concatenate %spread, %ends, dim = 1 : (tensor<2x2xi16>, tensor<2x1xi16>) -> tensor<2x3xi16>
  check.expect_eq_const %joined, dense<[[6, 4, 6], [6, 4, 4]]> : tensor<2x3xi16>
  return
}

func.func @an_update_leaves_other_readers_the_old_elements() {
  %x = stablehlo.iota dim = 0 : tensor<4xi32>
  %update = stablehlo.constant dense<[8, 9]> : tensor<2xi32>
  %far = stablehlo.constant dense<18446744073709551615> : tensor<ui64>
  %y = stablehlo.dynamic_update_slice %x, %update, %far : (tensor<4xi32>, tensor<2xi32>, tensor<ui64>) -> tensor<4xi32>
  check.expect_eq_const %y, dense<[0, 1, 8, 9]> : tensor<4xi32>
  check.expect_eq_const %x, dense<[0, 1, 2, 3]> : tensor<4xi32>
  return
}

func.func @gather_clamps_within_each_batch() {
  %x = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %at = stablehlo.constant dense<[7, -1]> : tensor<2xi32>
  %y = "stablehlo.gather"(%x, %at) {
    dimension_numbers = #stablehlo.gather<offset_dims = [0], operand_batching_dims = [0],
      start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 2>} : (tensor<2x3xi32>, tensor<2xi32>) -> tensor<2x2xi32>
  check.expect_eq_const %y, dense<[[2, 4], [3, 5]]> : tensor<2x2xi32>
  return
}

func.func @scatter_drops_only_what_falls_outside() {
  %x = stablehlo.constant dense<0> : tensor<4xi32>
  %at = stablehlo.constant dense<[-1, 0, 3]> : tensor<3xi32>
  %updates = stablehlo.constant dense<[[1, 2], [10, 20], [100, 200]]> : tensor<3x2xi32>
  %y = "stablehlo.scatter"(%x, %at, %updates) ({
  ^bb0(%old: tensor<i32>, %new: tensor<i32>):
    %sum = stablehlo.add %old, %new : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], scatter_dims_to_operand_dims = [0],
    index_vector_dim = 1>} : (tensor<4xi32>, tensor<3xi32>, tensor<3x2xi32>) -> tensor<4xi32>
  check.expect_eq_const %y, dense<[12, 20, 0, 100]> : tensor<4xi32>
  return
}

func.func @sort_keeps_ties_in_order() {
  %keys = stablehlo.constant dense<[[2.0], [1.0], [2.0], [1.0], [3.0]]> : tensor<5x1xf32>
  %places = stablehlo.iota dim = 0 : tensor<5x1xi8>
  %sorted:2 = "stablehlo.sort"(%keys, %places) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>, %i: tensor<i8>, %j: tensor<i8>):
    %before = stablehlo.compare GT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) {dimension = -2 : i64, is_stable = true} : (tensor<5x1xf32>, tensor<5x1xi8>) -> (tensor<5x1xf32>, tensor<5x1xi8>)
  check.expect_eq_const %sorted#1, dense<[[4], [0], [2], [1], [3]]> : tensor<5x1xi8>
  return
}
