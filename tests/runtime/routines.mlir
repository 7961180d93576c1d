// The ops that runtime routines serve, on values worked out by hand.
// RUN: tensel run %s --engine reference
// RUN: tensel run %s --no-fold

func.func @main() {
  %a = stablehlo.constant dense<[[4.0, 2.0], [2.0, 10.0]]> : tensor<2x2xf32>
  %lower = stablehlo.cholesky %a, lower = true : tensor<2x2xf32>
  check.expect_eq_const %lower, dense<[[2.0, 0.0], [1.0, 3.0]]> : tensor<2x2xf32>
  %upper = stablehlo.cholesky %a : tensor<2x2xf32>
  check.expect_eq_const %upper, dense<[[2.0, 1.0], [0.0, 3.0]]> : tensor<2x2xf32>

  %indefinite = stablehlo.constant dense<[[1.0, 2.0], [2.0, 1.0]]> : tensor<2x2xf32>
  %none = stablehlo.cholesky %indefinite, lower = true : tensor<2x2xf32>
  %is_nan = stablehlo.compare NE, %none, %none : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xi1>
  check.expect_eq_const %is_nan, dense<true> : tensor<2x2xi1>

  %b = stablehlo.constant dense<[[2.0, 7.0]]> : tensor<1x2xf32>
  %x = "stablehlo.triangular_solve"(%lower, %b) {left_side = false, lower = true, unit_diagonal = false,
      transpose_a = #stablehlo<transpose TRANSPOSE>} : (tensor<2x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  check.expect_eq_const %x, dense<[[1.0, 2.0]]> : tensor<1x2xf32>

  %t = stablehlo.constant dense<[[(9.0, 9.0), (0.0, 1.0)], [(9.0, 9.0), (9.0, 9.0)]]> : tensor<2x2xcomplex<f64>>
  %c = stablehlo.constant dense<[[(2.0, 0.0)], [(1.0, 0.0)]]> : tensor<2x1xcomplex<f64>>
  %y = "stablehlo.triangular_solve"(%t, %c) {left_side = true, lower = false, unit_diagonal = true,
      transpose_a = #stablehlo<transpose ADJOINT>}
      : (tensor<2x2xcomplex<f64>>, tensor<2x1xcomplex<f64>>) -> tensor<2x1xcomplex<f64>>
  check.expect_eq_const %y, dense<[[(2.0, 0.0)], [(1.0, 2.0)]]> : tensor<2x1xcomplex<f64>>

  %image = stablehlo.constant dense<[[1.0, 2.0, 3.0, 4.0], [0.0, 1.0, 0.0, 0.0]]> : tensor<2x4xf32>
  %spectrum = stablehlo.fft %image, type = RFFT, length = [2, 4] : (tensor<2x4xf32>) -> tensor<2x3xcomplex<f32>>
  check.expect_almost_eq_const %spectrum,
      dense<[[(11.0, 0.0), (-2.0, 1.0), (-3.0, 0.0)], [(9.0, 0.0), (-2.0, 3.0), (-1.0, 0.0)]]> : tensor<2x3xcomplex<f32>>
  %back = stablehlo.fft %spectrum, type = IRFFT, length = [2, 4] : (tensor<2x3xcomplex<f32>>) -> tensor<2x4xf32>
  check.expect_almost_eq %back, %image : tensor<2x4xf32>

  %pulse = stablehlo.constant dense<[(0.0, 0.0), (4.0, 0.0), (0.0, 0.0), (0.0, 0.0)]> : tensor<4xcomplex<f64>>
  %wave = stablehlo.fft %pulse, type = IFFT, length = [4] : (tensor<4xcomplex<f64>>) -> tensor<4xcomplex<f64>>
  check.expect_almost_eq_const %wave, dense<[(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)]> : tensor<4xcomplex<f64>>
  %again = stablehlo.fft %wave, type = FFT, length = [4] : (tensor<4xcomplex<f64>>) -> tensor<4xcomplex<f64>>
  check.expect_almost_eq %again, %pulse : tensor<4xcomplex<f64>>
  return
}
