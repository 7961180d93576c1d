// RUN: tensel opt %s --tfl-prepare-composite-funcs-tf --inline -o %t.mlir && tensel run %t.mlir | FileCheck %s

// From zero states, a cell gives sigmoid(o) * tanh(sigmoid(i) * tanh(c)), projected. The gates' sums are 1, 2, 3, 4
// in the order c, i, f, o; a coupled cell has c, f, o and i = -f.
// One unit normalizes to zero, which leaves the biases.
// CHECK: result0{{.*}}1.149
// CHECK: result1{{.*}}0.1724
// CHECK: result2{{.*}}0.3
!x = tensor<1x1xf32>
func.func private @plain(!x, tensor<2x4xf32>, tensor<4xf32>, !x) -> !x attributes {tf._implements = "LSTMCellSimple"}
func.func private @coupled(!x, tensor<2x3xf32>, tensor<3xf32>, !x) -> !x
  attributes {tf._implements = "LSTMCellSimple,CoupleInputForgetGates"}
func.func private @normalized(!x, tensor<2x4xf32>, tensor<4xf32>, !x, tensor<4xf32>) -> !x
  attributes {tf._implements = "LayerNormalizedLstmCellSimple"}

func.func @main() -> (!x, !x, !x) {
  %x = arith.constant dense<1.0> : !x
  %projection = arith.constant dense<2.0> : !x
  %weights = arith.constant dense<[[0.5, 1.5, 2.5, 3.5], [9.0, 9.0, 9.0, 9.0]]> : tensor<2x4xf32>
  %bias = arith.constant dense<0.5> : tensor<4xf32>
  %a = call @plain(%x, %weights, %bias, %projection) : (!x, tensor<2x4xf32>, tensor<4xf32>, !x) -> !x
  %fewer = arith.constant dense<[[0.5, 1.5, 2.5], [9.0, 9.0, 9.0]]> : tensor<2x3xf32>
  %shorter = arith.constant dense<0.5> : tensor<3xf32>
  %b = call @coupled(%x, %fewer, %shorter, %projection) : (!x, tensor<2x3xf32>, tensor<3xf32>, !x) -> !x
  %c = call @normalized(%x, %weights, %bias, %projection, %bias) : (!x, tensor<2x4xf32>, tensor<4xf32>, !x, tensor<4xf32>) -> !x
  return %a, %b, %c : !x, !x, !x
}
