// RUN: tensel opt %s --verify-diagnostics

func.func @rows(%x0: tensor<9x4xf32>, %x1: tensor<5x1xi32>) {
  %0 = "stablehlo.gather"(%x0, %x1) {dimension_numbers = #stablehlo.gather<offset_dims = [1],
      collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 4>}
      : (tensor<9x4xf32>, tensor<5x1xi32>) -> tensor<5x4xf32>
  return
}

func.func @vector_dimension(%x0: tensor<9x4xf32>, %x1: tensor<5x1xi32>) {
  // expected-error @+1 {{has index_vector_dim 3}}
  %0 = "stablehlo.gather"(%x0, %x1) {dimension_numbers = #stablehlo.gather<offset_dims = [1],
      collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 3>, slice_sizes = array<i64: 1, 4>}
      : (tensor<9x4xf32>, tensor<5x1xi32>) -> tensor<5x4xf32>
  return
}

func.func @index_map(%x0: tensor<9x4xf32>, %x1: tensor<5x1xi32>) {
  // expected-error @+1 {{maps 2 entries of an index}}
  %0 = "stablehlo.gather"(%x0, %x1) {dimension_numbers = #stablehlo.gather<offset_dims = [1],
      collapsed_slice_dims = [0], start_index_map = [0, 1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 4>}
      : (tensor<9x4xf32>, tensor<5x1xi32>) -> tensor<5x4xf32>
  return
}

func.func @offsets(%x0: tensor<9x4xf32>, %x1: tensor<5x1xi32>) {
  // expected-error @+1 {{names dimension 2 in its window dimensions}}
  %0 = "stablehlo.gather"(%x0, %x1) {dimension_numbers = #stablehlo.gather<offset_dims = [2],
      collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 4>}
      : (tensor<9x4xf32>, tensor<5x1xi32>) -> tensor<5x4xf32>
  return
}

func.func @large_slice(%x0: tensor<9x4xf32>, %x1: tensor<5x1xi32>) {
  // expected-error @+1 {{does not fit into [9, 4]}}
  %0 = "stablehlo.gather"(%x0, %x1) {dimension_numbers = #stablehlo.gather<offset_dims = [1],
      collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 5>}
      : (tensor<9x4xf32>, tensor<5x1xi32>) -> tensor<5x4xf32>
  return
}

func.func @collapsed(%x0: tensor<9x4xf32>, %x1: tensor<5x1xi32>) {
  // expected-error @+1 {{drops dimension 0 of its slice, of size 2}}
  %0 = "stablehlo.gather"(%x0, %x1) {dimension_numbers = #stablehlo.gather<offset_dims = [1],
      collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 2, 4>}
      : (tensor<9x4xf32>, tensor<5x1xi32>) -> tensor<5x4xf32>
  return
}

func.func @batch(%x0: tensor<9x4x3xf32>, %x1: tensor<5x1xi32>) {
  // expected-error @+1 {{has a batch of indices of shape [5]; expected [3]}}
  %0 = "stablehlo.gather"(%x0, %x1) {dimension_numbers = #stablehlo.gather<offset_dims = [1],
      collapsed_slice_dims = [0], operand_batching_dims = [2], start_indices_batching_dims = [0],
      start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 4, 1>}
      : (tensor<9x4x3xf32>, tensor<5x1xi32>) -> tensor<5x4xf32>
  return
}

func.func @scatter_rows(%x0: tensor<9x4xf32>, %x1: tensor<5x1xi32>, %x2: tensor<5x3xf32>) {
  %0 = "stablehlo.scatter"(%x0, %x1, %x2) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    stablehlo.return %a0 : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
      : (tensor<9x4xf32>, tensor<5x1xi32>, tensor<5x3xf32>) -> tensor<9x4xf32>
  return
}

func.func @updates(%x0: tensor<9x4xf32>, %x1: tensor<5x1xi32>, %x2: tensor<6x3xf32>) {
  // expected-error @+1 {{has a batch of updates of shape [6]; expected [5]}}
  %0 = "stablehlo.scatter"(%x0, %x1, %x2) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    stablehlo.return %a0 : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
      : (tensor<9x4xf32>, tensor<5x1xi32>, tensor<6x3xf32>) -> tensor<9x4xf32>
  return
}

func.func @float_indices(%x0: tensor<9x4xf32>, %x1: tensor<5x1xf32>, %x2: tensor<5x3xf32>) {
  // expected-error @+1 {{expected integers}}
  %0 = "stablehlo.scatter"(%x0, %x1, %x2) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    stablehlo.return %a0 : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
      : (tensor<9x4xf32>, tensor<5x1xf32>, tensor<5x3xf32>) -> tensor<9x4xf32>
  return
}

func.func @index_select(%x0: tensor<9x4xf32>, %x1: tensor<5xi32>) {
  // expected-error @+1 {{expected tensor<9x5xf32>}}
  %0 = "stablehlo.torch_index_select"(%x0, %x1) {dim = 1, batch_dims = 0}
      : (tensor<9x4xf32>, tensor<5xi32>) -> tensor<5x4xf32>
  return
}
