// RUN: tensel opt %s --convolution-phases | FileCheck %s --check-prefix=PHASES
// RUN: tensel opt %s --convolution-explicit-padding --widen-integer-products | FileCheck %s --check-prefix=PADDED
// RUN: tensel opt %s --convolution-phases | tensel run - --engine reference
// RUN: tensel opt %s --convolution-explicit-padding --widen-integer-products | tensel run - --engine reference
// RUN: tensel run %s --no-fold

// The input 1 2 3 becomes 0 1 0 2 0 3 0 0, and each of four features has the taps 1 10 100.

// PHASES:      stablehlo.convolution{{.*}}lhs_dilate = [1]{{.*}} -> tensor<1x3x4xi32>
// PHASES:      stablehlo.convolution{{.*}}lhs_dilate = [1]{{.*}} -> tensor<1x3x4xi32>
// PHASES:      stablehlo.concatenate

// PADDED:      stablehlo.pad {{.*}}low = [0, 1, 0], high = [0, 2, 0], interior = [0, 1, 0]
// PADDED:      stablehlo.convolution
// PADDED-NOT:  lhs_dilate
// PADDED-SAME: (tensor<1x8x2xi16>, tensor<3x2x4xi16>)
func.func @main() {
  %input = stablehlo.constant dense<[[[1], [2], [3]]]> : tensor<1x3x1xi8>
  %taps = stablehlo.constant dense<[1, 10, 100]> : tensor<3xi8>
  %kernel = stablehlo.broadcast_in_dim %taps, dims = [0] : (tensor<3xi8>) -> tensor<3x1x4xi8>
  %0 = stablehlo.convolution(%input, %kernel) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],
      window = {pad = [[1, 2]], lhs_dilate = [2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x3x1xi8>, tensor<3x1x4xi8>) -> tensor<1x6x4xi32>
  %sums = stablehlo.constant dense<[10, 201, 20, 302, 30, 3]> : tensor<6xi32>
  %wanted = stablehlo.broadcast_in_dim %sums, dims = [1] : (tensor<6xi32>) -> tensor<1x6x4xi32>
  check.expect_eq %0, %wanted : tensor<1x6x4xi32>
  return
}
