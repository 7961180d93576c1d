// RUN: tensel run %s --engine reference --output %t.before.npz
// RUN: tensel opt %s --expand-complex -o %t.mlir
// RUN: FileCheck %s --implicit-check-not='{{stablehlo.(real|imag|constant|multiply|dot_general|while).*complex}}' < %t.mlir
// RUN: tensel run %t.mlir --engine reference --output %t.after.npz
// RUN: cmp %t.before.npz %t.after.npz
// RUN: tensel run %s --no-fold --output %t.native.npz
// RUN: cmp %t.before.npz %t.native.npz

!Scalar = tensor<complex<f32>>
!Vector = tensor<4xcomplex<f32>>

// Only the results are complex. The numbers are small integers, so both ways round alike.
func.func @main() -> (!Vector, !Scalar, !Scalar, !Vector, !Vector, tensor<2xcomplex<f64>>, tensor<4xi1>) {
  %z = stablehlo.constant dense<[(2.0, 1.0), (1.0, 3.0), (2.0, -1.0), (-4.0, 2.0)]> : !Vector
  %one = stablehlo.constant dense<(1.0, 0.0)> : !Scalar
  %positions = stablehlo.iota dim = 0 : tensor<4xi32>
  %0:2 = "stablehlo.sort"(%z, %positions) ({
  ^bb0(%a: !Scalar, %b: !Scalar, %i: tensor<i32>, %j: tensor<i32>):
    %before = stablehlo.compare LT, %a, %b : (!Scalar, !Scalar) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) {dimension = 0 : i64} : (!Vector, tensor<4xi32>) -> (!Vector, tensor<4xi32>)
  %1 = stablehlo.reduce(%z init: %one) applies stablehlo.multiply across dimensions = [0] : (!Vector, !Scalar) -> !Scalar
  %dot = stablehlo.dot_general %z, %0#0, contracting_dims = [0] x [0] : (!Vector, !Vector) -> !Scalar
  // CHECK-COUNT-2: applies stablehlo.add
  %2 = stablehlo.reduce(%z init: %dot) applies stablehlo.add across dimensions = [0] : (!Vector, !Scalar) -> !Scalar
  %iota = stablehlo.iota dim = 0 : !Vector
  %3 = "stablehlo.scatter"(%z, %0#1, %iota) ({
  ^bb0(%a: !Scalar, %b: !Scalar):
    %larger = stablehlo.maximum %a, %b : !Scalar
    stablehlo.return %larger : !Scalar
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (!Vector, tensor<4xi32>, !Vector) -> !Vector
  %4:2 = stablehlo.while(%w = %z, %s = %one) : !Vector, !Scalar
  cond {
    %size = stablehlo.abs %s : (!Scalar) -> tensor<f32>
    %limit = stablehlo.constant dense<3.0> : tensor<f32>
    %more = stablehlo.compare LT, %size, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %reversed = stablehlo.reverse %w, dims = [0] : !Vector
    %product = stablehlo.multiply %reversed, %z : !Vector
    %next = stablehlo.add %s, %one : !Scalar
    stablehlo.return %product, %next : !Vector, !Scalar
  }
  %square = stablehlo.reshape %z : (!Vector) -> tensor<2x2xcomplex<f32>>
  %5 = stablehlo.bitcast_convert %square : (tensor<2x2xcomplex<f32>>) -> tensor<2xcomplex<f64>>
  %6 = stablehlo.compare EQ, %z, %3 : (!Vector, !Vector) -> tensor<4xi1>
  return %0#0, %1, %2, %3, %4#0, %5, %6 : !Vector, !Scalar, !Scalar, !Vector, !Vector, tensor<2xcomplex<f64>>, tensor<4xi1>
}
