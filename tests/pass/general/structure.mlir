// RUN: tensel opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @chains
// CHECK-NEXT: stablehlo.transpose %arg0, dims = [2, 1, 0]
// CHECK-NEXT: stablehlo.slice %arg1 [5:12:6]
// CHECK-NEXT: return
func.func @chains(%x: tensor<2x3x4xf32>, %y: tensor<20xf32>) -> (tensor<4x3x2xf32>, tensor<2xf32>) {
  %0 = stablehlo.transpose %x, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = stablehlo.reshape %0 : (tensor<3x4x2xf32>) -> tensor<24xf32>
  %2 = stablehlo.reshape %1 : (tensor<24xf32>) -> tensor<3x4x2xf32>
  %3 = stablehlo.transpose %2, dims = [1, 0, 2] : (tensor<3x4x2xf32>) -> tensor<4x3x2xf32>
  %4 = stablehlo.concatenate %y, %y, dim = 0 : (tensor<20xf32>, tensor<20xf32>) -> tensor<40xf32>
  %5 = stablehlo.slice %4 [23:40:2] : (tensor<40xf32>) -> tensor<9xf32>
  %6 = stablehlo.slice %5 [1:5:3] : (tensor<9xf32>) -> tensor<2xf32>
  return %3, %6 : tensor<4x3x2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @broadcast_comes_last
// CHECK-NEXT: %[[E:.*]] = stablehlo.exponential %arg0 : tensor<8xf32>
// CHECK-NEXT: stablehlo.broadcast_in_dim %[[E]], dims = [1] : (tensor<8xf32>) -> tensor<5x8xf32>
// CHECK-NEXT: return
func.func @broadcast_comes_last(%x: tensor<8xf32>) -> tensor<5x8xf32> {
  %0 = stablehlo.broadcast_in_dim %x, dims = [0] : (tensor<8xf32>) -> tensor<8x1xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0, 1] : (tensor<8x1xf32>) -> tensor<8x5xf32>
  %2 = stablehlo.exponential %1 : tensor<8x5xf32>
  %3 = stablehlo.transpose %2, dims = [1, 0] : (tensor<8x5xf32>) -> tensor<5x8xf32>
  return %3 : tensor<5x8xf32>
}

// The start is clamped.
// CHECK-LABEL: @known_gather
// CHECK-NEXT: stablehlo.slice %arg0 [4:5, 0:3]
// CHECK-NEXT: stablehlo.reshape
// CHECK-NEXT: return
func.func @known_gather(%x: tensor<5x3xf32>) -> tensor<3xf32> {
  %i = stablehlo.constant dense<9> : tensor<1xi32>
  %0 = "stablehlo.gather"(%x, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1, 3>} : (tensor<5x3xf32>, tensor<1xi32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// Only a window that lies inside may become an update.
// CHECK-LABEL: @known_scatter
// CHECK: stablehlo.dynamic_update_slice %arg0, %arg1
// CHECK: stablehlo.scatter
func.func @known_scatter(%x: tensor<5xf32>, %u: tensor<2xf32>) -> tensor<5xf32> {
  %inside = stablehlo.constant dense<3> : tensor<1xi32>
  %outside = stablehlo.constant dense<4> : tensor<1xi32>
  %0 = "stablehlo.scatter"(%x, %inside, %u) ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    stablehlo.return %new : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 0>} : (tensor<5xf32>, tensor<1xi32>, tensor<2xf32>) -> tensor<5xf32>
  %1 = "stablehlo.scatter"(%0, %outside, %u) ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    stablehlo.return %new : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 0>} : (tensor<5xf32>, tensor<1xi32>, tensor<2xf32>) -> tensor<5xf32>
  return %1 : tensor<5xf32>
}

// An index out of range takes the last branch.
// CHECK-LABEL: @known_branch
// CHECK-NEXT: stablehlo.sine %arg1
// CHECK-NEXT: return
func.func @known_branch(%x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %i = stablehlo.constant dense<-1> : tensor<i32>
  %pair = stablehlo.tuple %x, %y : tuple<tensor<f32>, tensor<f32>>
  %0 = "stablehlo.case"(%i) ({
    stablehlo.return %x : tensor<f32>
  }, {
    %1 = stablehlo.get_tuple_element %pair[1] : (tuple<tensor<f32>, tensor<f32>>) -> tensor<f32>
    %2 = stablehlo.sine %1 : tensor<f32>
    stablehlo.return %2 : tensor<f32>
  }) : (tensor<i32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: @empty
// CHECK-NEXT: stablehlo.broadcast_in_dim %arg1, dims = []
// CHECK-NEXT: return
func.func @empty(%x: tensor<0x3xf32>, %z: tensor<f32>) -> tensor<3xf32> {
  %0 = stablehlo.sine %x : tensor<0x3xf32>
  %1 = stablehlo.reduce(%0 init: %z) applies stablehlo.add across dimensions = [0] : (tensor<0x3xf32>, tensor<f32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @dynamic
// CHECK-NEXT: stablehlo.reshape %arg0
// CHECK-NEXT: stablehlo.transpose %arg1
// CHECK-NEXT: return
func.func @dynamic(%x: tensor<6xf32>, %y: tensor<?x1xf32>) -> (tensor<2x3xf32>, tensor<1x?xf32>) {
  %shape = stablehlo.constant dense<[2, 3]> : tensor<2xi32>
  %0 = stablehlo.dynamic_reshape %x, %shape : (tensor<6xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %1 = stablehlo.transpose %y, dims = [1, 0] : (tensor<?x1xf32>) -> tensor<1x?xf32>
  return %0, %1 : tensor<2x3xf32>, tensor<1x?xf32>
}

// Out of range, it writes back what it has read.
// CHECK-LABEL: @scatter_of_one_element
// CHECK: %[[OLD:.*]] = stablehlo.dynamic_slice %arg0
// CHECK: %[[NEW:.*]] = stablehlo.select %{{.*}}, %{{.*}}, %[[OLD]]
// CHECK: stablehlo.dynamic_update_slice %arg0, %[[NEW]]
func.func @scatter_of_one_element(%x: tensor<5xf32>, %i: tensor<1xi32>, %u: tensor<f32>) -> tensor<5xf32> {
  %0 = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    stablehlo.return %new : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 0>} : (tensor<5xf32>, tensor<1xi32>, tensor<f32>) -> tensor<5xf32>
  return %0 : tensor<5xf32>
}
