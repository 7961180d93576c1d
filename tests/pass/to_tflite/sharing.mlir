// RUN: tensel convert %s -o %t.tflite && tensel convert %t.tflite -o %t.mlir && FileCheck %s --input-file %t.mlir

// LiteRT would multiply in place, and spoil the sum that is also a result.
// CHECK: tfl.add
// CHECK: tfl.reshape
// CHECK: tfl.broadcast_to
// CHECK: tfl.mul

// A branch gives its constant twice, without a reshape.
// CHECK: func.func private
// CHECK-NOT: tfl.reshape
!matrix = tensor<2x3xi32>
!row = tensor<6xi32>
func.func @main(%x: !matrix, %y: !row, %flag: tensor<i1>) -> (!matrix, !row, !row, !row) {
  %square = stablehlo.multiply %x, %x : !matrix
  %sum = stablehlo.add %square, %x : !matrix
  %flat = stablehlo.reshape %sum : (!matrix) -> !row
  %product = stablehlo.multiply %flat, %y : !row
  %chosen:2 = "stablehlo.if"(%flag) ({
    %ones = stablehlo.constant dense<1> : !row
    stablehlo.return %ones, %ones : !row, !row
  }, {
    %twos = stablehlo.constant dense<2> : !row
    %threes = stablehlo.constant dense<3> : !row
    stablehlo.return %twos, %threes : !row, !row
  }) : (tensor<i1>) -> (!row, !row)
  return %sum, %product, %chosen#0, %chosen#1 : !matrix, !row, !row, !row
}
