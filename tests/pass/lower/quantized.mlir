// RUN: tensel run %s --engine reference --output %t.before.npz
// RUN: tensel opt %s --stablehlo-legalize-quant-to-math -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=quant < %t.mlir
// RUN: tensel run %t.mlir --engine reference --output %t.after.npz
// RUN: cmp %t.before.npz %t.after.npz
// RUN: tensel run %s --no-fold --output %t.native.npz
// RUN: cmp %t.before.npz %t.native.npz

!In = !quant.uniform<i8:f32, 0.25:-3>
!Byte = !quant.uniform<u8:f32, 0.5:128>
!Columns = !quant.uniform<i8:f32:1, {0.5, 0.125}>
!Rows = !quant.uniform<i8:f32:0, {0.5, 0.125}>
!Kernel = !quant.uniform<i8:f32, 0.5>
!Sum = !quant.uniform<i32:f32, 0.0625>

// Scales are powers of two, so that float and integer sums agree to the bit.
func.func @main() -> (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<1x3x2xf32>, tensor<2x2xi1>, tensor<2xf32>) {
  %real = stablehlo.constant dense<[[0.375, -40.0], [7.3, 100.0]]> : tensor<2x2xf32>
  %x = stablehlo.uniform_quantize %real : (tensor<2x2xf32>) -> tensor<2x2x!In>
  %w = "stablehlo.constant"() {value = dense<[[3, -128], [-5, 127]]> : tensor<2x2xi8>} : () -> tensor<2x2x!Columns>
  %rows = stablehlo.transpose %w, dims = [1, 0] : (tensor<2x2x!Columns>) -> tensor<2x2x!Rows>

  %byte = stablehlo.uniform_quantize %x : (tensor<2x2x!In>) -> tensor<2x2x!Byte>
  %product = stablehlo.multiply %byte, %byte : tensor<2x2x!Byte>
  %0 = stablehlo.uniform_dequantize %product : (tensor<2x2x!Byte>) -> tensor<2x2xf32>

  // CHECK: stablehlo.dot_general {{.*}} (tensor<2x2xi16>, tensor<2x2xi16>) -> tensor<2x2xi32>
  %dot = stablehlo.dot_general %x, %rows, contracting_dims = [1] x [1] : (tensor<2x2x!In>, tensor<2x2x!Rows>) -> tensor<2x2x!Sum>
  %1 = stablehlo.uniform_dequantize %dot : (tensor<2x2x!Sum>) -> tensor<2x2xf32>
  // CHECK: stablehlo.dot_general {{.*}} -> tensor<2x2xf32>
  %2 = stablehlo.dot_general %0, %w, contracting_dims = [1] x [0] : (tensor<2x2xf32>, tensor<2x2x!Columns>) -> tensor<2x2xf32>

  // Padding is a real zero, not a stored one.
  // CHECK: stablehlo.convolution{{.*}} -> tensor<1x3x2xi32>
  %image = stablehlo.reshape %x : (tensor<2x2x!In>) -> tensor<1x2x2x!In>
  %kernel = "stablehlo.constant"() {value = dense<[[[1, 2], [3, 4]], [[-5, 6], [7, -8]]]> : tensor<2x2x2xi8>} : () -> tensor<2x2x2x!Kernel>
  %convolved = stablehlo.convolution(%image, %kernel) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [[1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2x2x!In>, tensor<2x2x2x!Kernel>) -> tensor<1x3x2x!Sum>
  %3 = stablehlo.uniform_dequantize %convolved : (tensor<1x3x2x!Sum>) -> tensor<1x3x2xf32>

  %4 = stablehlo.compare LT, %byte, %product : (tensor<2x2x!Byte>, tensor<2x2x!Byte>) -> tensor<2x2xi1>
  %zero = "stablehlo.constant"() {value = dense<-3> : tensor<i8>} : () -> tensor<!In>
  %sums = stablehlo.reduce(%x init: %zero) across dimensions = [0] : (tensor<2x2x!In>, tensor<!In>) -> tensor<2x!Sum>
  reducer(%a: tensor<!Sum>, %b: tensor<!Sum>) {
    %sum = stablehlo.add %a, %b : tensor<!Sum>
    stablehlo.return %sum : tensor<!Sum>
  }
  %5 = stablehlo.uniform_dequantize %sums : (tensor<2x!Sum>) -> tensor<2xf32>
  return %0, %1, %2, %3, %4, %5 : tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<1x3x2xf32>, tensor<2x2xi1>, tensor<2xf32>
}
