// RUN: tensel run %s --engine reference

func.func @integer_division_never_traps() {
  %a = stablehlo.constant dense<[7, -7, -128, 5]> : tensor<4xi8>
  %b = stablehlo.constant dense<[0, 2, -1, -3]> : tensor<4xi8>
  %quotient = stablehlo.divide %a, %b : tensor<4xi8>
  check.expect_eq_const %quotient, dense<[-1, -3, -128, -1]> : tensor<4xi8>
  %remainder = stablehlo.remainder %a, %b : tensor<4xi8>
  check.expect_eq_const %remainder, dense<[7, -1, 0, 2]> : tensor<4xi8>
  return
}

func.func @narrow_integers_keep_their_width() {
  %a = stablehlo.constant dense<[-8, -1, 3, 5]> : tensor<4xi4>
  %by = stablehlo.constant dense<[1, 4, -1, 1]> : tensor<4xi4>
  %logical = stablehlo.shift_right_logical %a, %by : tensor<4xi4>
  check.expect_eq_const %logical, dense<[4, 0, 0, 2]> : tensor<4xi4>
  %arithmetic = stablehlo.shift_right_arithmetic %a, %by : tensor<4xi4>
  check.expect_eq_const %arithmetic, dense<[-4, -1, 0, 2]> : tensor<4xi4>
  %left = stablehlo.shift_left %a, %by : tensor<4xi4>
  check.expect_eq_const %left, dense<[0, 0, 0, -6]> : tensor<4xi4>
  %zeros = stablehlo.count_leading_zeros %a : tensor<4xi4>
  check.expect_eq_const %zeros, dense<[0, 0, 2, 1]> : tensor<4xi4>
  %ones = stablehlo.popcnt %a : tensor<4xi4>
  check.expect_eq_const %ones, dense<[1, 4, 2, 2]> : tensor<4xi4>
  return
}

func.func @negative_powers_of_integers() {
  %base = stablehlo.constant dense<[2, 1, -1, -1, 3]> : tensor<5xi32>
  %exponent = stablehlo.constant dense<[-1, -5, -3, -2, 4]> : tensor<5xi32>
  %power = stablehlo.power %base, %exponent : tensor<5xi32>
  check.expect_eq_const %power, dense<[0, 1, -1, 1, 81]> : tensor<5xi32>
  return
}

func.func @floats_saturate_as_integers() {
  %x = stablehlo.constant dense<[0x7FC00000, 3.0e9, -3.0e9, -1.9, 255.9]> : tensor<5xf32>
  %signed = stablehlo.convert %x : (tensor<5xf32>) -> tensor<5xi32>
  check.expect_eq_const %signed, dense<[0, 2147483647, -2147483648, -1, 255]> : tensor<5xi32>
  %unsigned = stablehlo.convert %x : (tensor<5xf32>) -> tensor<5xui8>
  check.expect_eq_const %unsigned, dense<[0, 255, 0, 0, 255]> : tensor<5xui8>
  return
}

// 2^60 + 2^36 + 1 lies just above a tie, which rounding to double first would land on.
func.func @wide_integers_round_once() {
  %x = stablehlo.constant dense<1152921573326323713> : tensor<i64>
  %y = stablehlo.convert %x : (tensor<i64>) -> tensor<f32>
  check.expect_eq_const %y, dense<0x5D800001> : tensor<f32>
  return
}

func.func @extrema_know_nan_and_signed_zero() {
  %a = stablehlo.constant dense<[0x7FC00000, 1.0, -0.0, 0.0]> : tensor<4xf32>
  %b = stablehlo.constant dense<[1.0, 0x7FC00000, 0.0, -0.0]> : tensor<4xf32>
  %maximum = stablehlo.maximum %a, %b : tensor<4xf32>
  %maximum_bits = stablehlo.bitcast_convert %maximum : (tensor<4xf32>) -> tensor<4xui32>
  check.expect_eq_const %maximum_bits, dense<[0x7FC00000, 0x7FC00000, 0, 0]> : tensor<4xui32>
  %minimum = stablehlo.minimum %a, %b : tensor<4xf32>
  %minimum_bits = stablehlo.bitcast_convert %minimum : (tensor<4xf32>) -> tensor<4xui32>
  check.expect_eq_const %minimum_bits, dense<[0x7FC00000, 0x7FC00000, 0x80000000, 0x80000000]> : tensor<4xui32>
  %partial = stablehlo.compare LT, %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  check.expect_eq_const %partial, dense<false> : tensor<4xi1>
  %total = stablehlo.compare LT, %a, %b, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  check.expect_eq_const %total, dense<[false, true, true, false]> : tensor<4xi1>
  return
}

func.func @reduce_precision_rounds_to_even_and_flushes() {
  %x = stablehlo.constant dense<[1.125, 1.375, 70000.0, 1.0e-5]> : tensor<4xf32>
  %y = stablehlo.reduce_precision %x, format = e5m2 : tensor<4xf32>
  check.expect_eq_const %y, dense<[1.0, 1.5, 0x7F800000, 0.0]> : tensor<4xf32>
  return
}

func.func @bits_are_cut_from_the_low_end() {
  %x = stablehlo.constant dense<0x1F80> : tensor<i16>
  %nibbles = stablehlo.bitcast_convert %x : (tensor<i16>) -> tensor<4xi4>
  check.expect_eq_const %nibbles, dense<[0, -8, -1, 1]> : tensor<4xi4>
  %back = stablehlo.bitcast_convert %nibbles : (tensor<4xi4>) -> tensor<i16>
  check.expect_eq %back, %x : tensor<i16>
  return
}

func.func @complex_numbers() {
  %z = stablehlo.constant dense<(3.0, 4.0)> : tensor<complex<f32>>
  %square = stablehlo.multiply %z, %z : tensor<complex<f32>>
  check.expect_eq_const %square, dense<(-7.0, 24.0)> : tensor<complex<f32>>
  %root = stablehlo.sqrt %z : tensor<complex<f32>>
  check.expect_eq_const %root, dense<(2.0, 1.0)> : tensor<complex<f32>>
  %size = stablehlo.abs %z : (tensor<complex<f32>>) -> tensor<f32>
  check.expect_eq_const %size, dense<5.0> : tensor<f32>
  return
}

func.func @quantized_ops_work_on_real_values() {
  %x = stablehlo.constant dense<[[1.25, 100.0], [1.25, -3.0]]> : tensor<2x2xf32>
  %rows = stablehlo.uniform_quantize %x : (tensor<2x2xf32>) -> tensor<2x2x!quant.uniform<i8:f32:0, {0.5:2, 0.25:-1}>>
  %stored = stablehlo.bitcast_convert %rows : (tensor<2x2x!quant.uniform<i8:f32:0, {0.5:2, 0.25:-1}>>) -> tensor<2x2xi8>
  check.expect_eq_const %stored, dense<[[4, 127], [4, -13]]> : tensor<2x2xi8>
  %whole = stablehlo.uniform_quantize %x : (tensor<2x2xf32>) -> tensor<2x2x!quant.uniform<i8:f32, 1.0:3>>
  %negated = stablehlo.negate %whole : tensor<2x2x!quant.uniform<i8:f32, 1.0:3>>
  %real = stablehlo.uniform_dequantize %negated : (tensor<2x2x!quant.uniform<i8:f32, 1.0:3>>) -> tensor<2x2xf32>
  check.expect_eq_const %real, dense<[[-1.0, -100.0], [-1.0, 3.0]]> : tensor<2x2xf32>
  return
}
