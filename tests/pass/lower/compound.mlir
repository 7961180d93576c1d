// RUN: tensel run %s --engine reference
// RUN: tensel opt %s --expand-compound-ops --drop-optimization-barriers -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=batch_norm --implicit-check-not=stablehlo.map --implicit-check-not=barrier --implicit-check-not=stablehlo.case < %t.mlir
// RUN: tensel run %t.mlir --engine reference
// RUN: tensel run %s --no-fold

func.func @main() {
  // The two features have means 2 and 20, and deviations 2 and 4 once epsilon is added.
  %x = stablehlo.constant dense<[[1.0, 16.394449], [3.0, 23.605551]]> : tensor<2x2xf32>
  %scale = stablehlo.constant dense<[2.0, 4.0]> : tensor<2xf32>
  %offset = stablehlo.constant dense<[0.0, 20.0]> : tensor<2xf32>
  %0:3 = "stablehlo.batch_norm_training"(%x, %scale, %offset) {epsilon = 3.0 : f32, feature_index = 1 : i64} : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>)
  check.expect_almost_eq_const %0#0, dense<[[-1.0, 16.394449], [1.0, 23.605551]]> : tensor<2x2xf32>
  check.expect_almost_eq_const %0#2, dense<[1.0, 13.0]> : tensor<2xf32>
  %1 = "stablehlo.batch_norm_inference"(%x, %scale, %offset, %0#1, %0#2) {epsilon = 3.0 : f32, feature_index = 1 : i64} : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  check.expect_almost_eq %1, %0#0 : tensor<2x2xf32>
  %gradient = stablehlo.constant dense<[[0.0, 1.0], [4.0, 1.0]]> : tensor<2x2xf32>
  %2:3 = "stablehlo.batch_norm_grad"(%x, %scale, %0#1, %0#2, %gradient) {epsilon = 3.0 : f32, feature_index = 1 : i64} : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>)
  check.expect_almost_eq_const %2#0, dense<[[-1.5, 0.0], [1.5, 0.0]]> : tensor<2x2xf32>
  check.expect_almost_eq_const %2#1, dense<[2.0, 0.0]> : tensor<2xf32>
  check.expect_almost_eq_const %2#2, dense<[4.0, 2.0]> : tensor<2xf32>

  // A branch out of range is the last.
  // CHECK: stablehlo.select {{.*}}tensor<4xi32>
  %n = stablehlo.constant dense<[0, 1, 7, -3]> : tensor<4xi32>
  %size = stablehlo.get_dimension_size %n, dim = 0 : (tensor<4xi32>) -> tensor<i32>
  %3 = "stablehlo.map"(%n) ({
  ^bb0(%i: tensor<i32>):
    %chosen = "stablehlo.case"(%i) ({
      stablehlo.return %size : tensor<i32>
    }, {
      %ten = stablehlo.constant dense<10> : tensor<i32>
      stablehlo.return %ten : tensor<i32>
    }, {
      %negated = stablehlo.negate %i : tensor<i32>
      stablehlo.return %negated : tensor<i32>
    }) : (tensor<i32>) -> tensor<i32>
    stablehlo.return %chosen : tensor<i32>
  }) {dimensions = array<i64: 0>} : (tensor<4xi32>) -> tensor<4xi32>
  %kept = stablehlo.optimization_barrier %3 : tensor<4xi32>
  check.expect_eq_const %kept, dense<[4, 10, -7, 3]> : tensor<4xi32>

  // CHECK: stablehlo.while
  %4 = "stablehlo.map"(%n) ({
  ^bb0(%i: tensor<i32>):
    %entry = stablehlo.dynamic_slice %3, %i, sizes = [1] : (tensor<4xi32>, tensor<i32>) -> tensor<1xi32>
    %scalar = stablehlo.reshape %entry : (tensor<1xi32>) -> tensor<i32>
    stablehlo.return %scalar : tensor<i32>
  }) {dimensions = array<i64: 0>} : (tensor<4xi32>) -> tensor<4xi32>
  check.expect_eq_const %4, dense<[4, 10, 3, 4]> : tensor<4xi32>

  // CHECK: stablehlo.triangular_solve{{.*}} -> tensor<2x1xf32>
  %a = stablehlo.constant dense<[[2.0, 0.0], [1.0, 4.0]]> : tensor<2x2xbf16>
  %b = stablehlo.constant dense<[[2.0], [9.0]]> : tensor<2x1xbf16>
  %5 = "stablehlo.triangular_solve"(%a, %b) {left_side = true, lower = true, unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (tensor<2x2xbf16>, tensor<2x1xbf16>) -> tensor<2x1xbf16>
  check.expect_eq_const %5, dense<[[1.0], [2.0]]> : tensor<2x1xbf16>

  // The windows are (pad, pad), (pad, 1), (1, 3), (3, 2) by real part.
  // CHECK: stablehlo.reduce_window
  // CHECK: stablehlo.scatter
  %z = stablehlo.constant dense<[(1.0, 9.0), (3.0, 0.0), (2.0, 0.0)]> : tensor<3xcomplex<f32>>
  %source = stablehlo.constant dense<[(9.0, 9.0), (1.0, 2.0), (10.0, 20.0), (100.0, 200.0)]> : tensor<4xcomplex<f32>>
  %origin = stablehlo.constant dense<(0.0, 0.0)> : tensor<complex<f32>>
  %6 = "stablehlo.select_and_scatter"(%z, %source, %origin) ({
  ^bb0(%p: tensor<complex<f32>>, %q: tensor<complex<f32>>):
    %first = stablehlo.compare GE, %p, %q : (tensor<complex<f32>>, tensor<complex<f32>>) -> tensor<i1>
    stablehlo.return %first : tensor<i1>
  }, {
  ^bb0(%p: tensor<complex<f32>>, %q: tensor<complex<f32>>):
    %sum = stablehlo.add %p, %q : tensor<complex<f32>>
    stablehlo.return %sum : tensor<complex<f32>>
  }) {window_dimensions = array<i64: 2>, padding = dense<[[2, 0]]> : tensor<1x2xi64>} : (tensor<3xcomplex<f32>>, tensor<4xcomplex<f32>>, tensor<complex<f32>>) -> tensor<3xcomplex<f32>>
  check.expect_eq_const %6, dense<[(1.0, 2.0), (110.0, 220.0), (0.0, 0.0)]> : tensor<3xcomplex<f32>>
  return
}
