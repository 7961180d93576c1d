// RUN: tensel opt %s --legalize-arrays | FileCheck %s

// CHECK-LABEL: @main
// CHECK: %[[STATE:.*]] = ml_program.global_load @tensel.generator_0
// CHECK: %[[NEXT:[a-z_0-9]+]], {{.*}}stablehlo.rng_bit_generator %[[STATE]], algorithm = {{ *}}PHILOX
// CHECK: ml_program.global_store @tensel.generator_0 = %[[NEXT]]
// CHECK: ml_program.global private mutable @tensel.generator_0(dense<[3, 0, 4]>
func.func @main() -> tensor<*xf32> {
  %shape = arith.constant dense<5> : tensor<1xi32>
  %0 = "tfl.random_uniform"(%shape) {seed = 3, seed2 = 4} : (tensor<1xi32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
