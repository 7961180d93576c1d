// RUN: tensel run %s --engine reference

// The generators' published answers for a key and a counter of zero.
func.func @known_answers() {
  %state = stablehlo.constant dense<0> : tensor<2xui64>
  %after, %threefry = stablehlo.rng_bit_generator %state, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<2xui32>)
  check.expect_eq_const %threefry, dense<[0x6B200159, 0x99BA4EFE]> : tensor<2xui32>
  check.expect_eq_const %after, dense<[0, 1]> : tensor<2xui64>
  %later, %philox = stablehlo.rng_bit_generator %state, algorithm = PHILOX : (tensor<2xui64>) -> (tensor<2xui64>, tensor<2xui64>)
  check.expect_eq_const %philox, dense<[0xE169C58D6627E8D5, 0x9B00DBD8BC57AC4C]> : tensor<2xui64>
  check.expect_eq_const %later, dense<[0, 1]> : tensor<2xui64>
  return
}

func.func @uniform_integers_fill_a_half_open_range() {
  %low = stablehlo.constant dense<-2> : tensor<i32>
  %high = stablehlo.constant dense<3> : tensor<i32>
  %shape = stablehlo.constant dense<500> : tensor<1xi64>
  %x = stablehlo.rng %low, %high, %shape, distribution = UNIFORM : (tensor<i32>, tensor<i32>, tensor<1xi64>) -> tensor<500xi32>
  %least = stablehlo.reduce(%x init: %high) applies stablehlo.minimum across dimensions = [0] : (tensor<500xi32>, tensor<i32>) -> tensor<i32>
  %most = stablehlo.reduce(%x init: %low) applies stablehlo.maximum across dimensions = [0] : (tensor<500xi32>, tensor<i32>) -> tensor<i32>
  check.expect_eq %least, %low : tensor<i32>
  check.expect_eq_const %most, dense<2> : tensor<i32>
  return
}

// The squares have a mean of 1 + 4, and their sum a deviation of about 690.
func.func @normal_numbers_have_their_moments() {
  %mean = stablehlo.constant dense<1.0> : tensor<f64>
  %deviation = stablehlo.constant dense<2.0> : tensor<f64>
  %shape = stablehlo.constant dense<10000> : tensor<1xi64>
  %x = stablehlo.rng %mean, %deviation, %shape, distribution = NORMAL : (tensor<f64>, tensor<f64>, tensor<1xi64>) -> tensor<10000xf64>
  %squares = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0] : (tensor<10000xf64>, tensor<10000xf64>) -> tensor<f64>
  check.expect_almost_eq_const %squares, dense<50000.0> : tensor<f64> {tolerance = 2500.0 : f64}
  return
}
