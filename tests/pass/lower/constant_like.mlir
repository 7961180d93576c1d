// RUN: tensel run %s --engine reference
// RUN: tensel run %s --no-fold

func.func @main() {
  %x = stablehlo.constant dense<(0.0, 0.0)> : tensor<2xcomplex<f32>>
  %0 = "chlo.constant_like"(%x) {value = #complex.number<:f32 1.5, 0xFF800000> : complex<f32>} : (tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>>
  check.expect_eq_const %0, dense<(1.5, 0xFF800000)> : tensor<2xcomplex<f32>>
  return
}
