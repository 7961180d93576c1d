// The values are those of C's annex G.
// RUN: tensel opt %s --expand-complex -o %t.mlir
// RUN: tensel run %t.mlir --engine reference
// RUN: tensel run %s --no-fold

!Four = tensor<4xcomplex<f32>>

func.func @main() {
  // By zero, of infinity, by infinity, and of numbers whose squares overflow.
  %z = stablehlo.constant dense<[(1.0, -2.0), (0x7F800000, 0x7FC00000), (1.0, 2.0), (0x7E000000, 0x7E000000)]> : !Four
  %w = stablehlo.constant dense<[(0.0, 0.0), (1.0, 1.0), (0x7F800000, 0x7F800000), (0x7E000000, 0x7E000000)]> : !Four
  %0 = stablehlo.divide %z, %w : !Four
  check.expect_almost_eq_const %0, dense<[(0x7F800000, 0xFF800000), (0x7F800000, 0xFF800000), (0.0, 0.0), (1.0, 0.0)]> : !Four

  %cut = stablehlo.constant dense<[(-4.0, 0.0), (-4.0, -0.0), (0xFF800000, 1.0), (0x7FC00000, 0x7F800000)]> : !Four
  %1 = stablehlo.sqrt %cut : !Four
  check.expect_eq_const %1, dense<[(0.0, 2.0), (0.0, -2.0), (0.0, 0x7F800000), (0x7F800000, 0x7F800000)]> : !Four
  %2 = stablehlo.abs %cut : (!Four) -> tensor<4xf32>
  check.expect_eq_const %2, dense<[4.0, 4.0, 0x7F800000, 0x7F800000]> : tensor<4xf32>

  %far = stablehlo.constant dense<[(0x7F800000, 0.0), (0xFF800000, 0x7F800000), (0x7FC00000, 0.0), (200.0, 0.0)]> : !Four
  %3 = stablehlo.exponential %far : !Four
  check.expect_almost_eq_const %3, dense<[(0x7F800000, 0.0), (0.0, 0.0), (0x7FC00000, 0.0), (0x7F800000, 0.0)]> : !Four
  %4 = stablehlo.tanh %far : !Four
  check.expect_almost_eq_const %4, dense<[(1.0, 0.0), (-1.0, 0.0), (0x7FC00000, 0.0), (1.0, 0.0)]> : !Four

  %zero = stablehlo.constant dense<(0.0, 0.0)> : tensor<2xcomplex<f32>>
  %exponent = stablehlo.constant dense<[(0.0, 0.0), (2.0, 1.0)]> : tensor<2xcomplex<f32>>
  %5 = stablehlo.power %zero, %exponent : tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %5, dense<[(1.0, 0.0), (0.0, 0.0)]> : tensor<2xcomplex<f32>>
  return
}
