// RUN: tensel run %s
// RUN: tensel run %s --no-fold
// RUN: tensel run %s --engine reference

// Programs that other compilers have got wrong. Each value is worked out from the specification.

// The pad leaves 2 4 8 16, so 1 and 32 are in no window, not even where the window's own padding is.
func.func @negative_pad_before_a_window() {
  %x = stablehlo.constant dense<[1.0, 2.0, 4.0, 8.0, 16.0, 32.0]> : tensor<6xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %cut = stablehlo.pad %x, %zero, low = [-1], high = [-1], interior = [0] : (tensor<6xf32>, tensor<f32>) -> tensor<4xf32>
  %sums = "stablehlo.reduce_window"(%cut, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 2>, padding = dense<1> : tensor<1x2xi64>}
    : (tensor<4xf32>, tensor<f32>) -> tensor<5xf32>
  check.expect_eq_const %sums, dense<[2.0, 6.0, 12.0, 24.0, 16.0]> : tensor<5xf32>
  return
}

func.func private @pool_sums(%x: tensor<1x3x3x1xf32>) -> tensor<1x3x3x1xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sums = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 1, 2, 2, 1>, padding = dense<[[0, 0], [0, 1], [0, 1], [0, 0]]> : tensor<4x2xi64>}
    : (tensor<1x3x3x1xf32>, tensor<f32>) -> tensor<1x3x3x1xf32>
  return %sums : tensor<1x3x3x1xf32>
}

// The zeros at the top and left count as elements; the pool's own padding, at the bottom and right, does not.
func.func @zero_pad_before_an_average_pool() {
  %x = stablehlo.constant dense<[[[[4.0], [8.0]], [[12.0], [16.0]]]]> : tensor<1x2x2x1xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %padded = stablehlo.pad %x, %zero, low = [0, 1, 1, 0], high = [0, 0, 0, 0], interior = [0, 0, 0, 0]
    : (tensor<1x2x2x1xf32>, tensor<f32>) -> tensor<1x3x3x1xf32>
  %ones = stablehlo.constant dense<1.0> : tensor<1x3x3x1xf32>
  %sums = call @pool_sums(%padded) : (tensor<1x3x3x1xf32>) -> tensor<1x3x3x1xf32>
  %counts = call @pool_sums(%ones) : (tensor<1x3x3x1xf32>) -> tensor<1x3x3x1xf32>
  %means = stablehlo.divide %sums, %counts : tensor<1x3x3x1xf32>
  check.expect_eq_const %means, dense<[[[[1.0], [3.0], [4.0]], [[4.0], [10.0], [12.0]], [[6.0], [14.0], [16.0]]]]>
    : tensor<1x3x3x1xf32>
  return
}

// x.at[0].set(roll(x[0], 5)), as a scatter and as a dynamic_update_slice.
func.func private @rolled_row(%x: tensor<2x12xi32>) -> tensor<1x12xi32> {
  %tail = stablehlo.slice %x [0:1, 7:12] : (tensor<2x12xi32>) -> tensor<1x5xi32>
  %head = stablehlo.slice %x [0:1, 0:7] : (tensor<2x12xi32>) -> tensor<1x7xi32>
  %rolled = stablehlo.concatenate %tail, %head, dim = 1 : (tensor<1x5xi32>, tensor<1x7xi32>) -> tensor<1x12xi32>
  return %rolled : tensor<1x12xi32>
}

func.func @update_that_reads_what_it_writes() {
  %flat = stablehlo.iota dim = 0 : tensor<24xi32>
  %x = stablehlo.reshape %flat : (tensor<24xi32>) -> tensor<2x12xi32>
  %row = call @rolled_row(%x) : (tensor<2x12xi32>) -> tensor<1x12xi32>
  %first = stablehlo.constant dense<0> : tensor<1xi32>
  %once = "stablehlo.scatter"(%x, %first, %row) ({
  ^bb0(%old: tensor<i32>, %new: tensor<i32>):
    stablehlo.return %new : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1], scatter_dims_to_operand_dims = [0]>}
    : (tensor<2x12xi32>, tensor<1xi32>, tensor<1x12xi32>) -> tensor<2x12xi32>
  check.expect_eq_const %once, dense<[[7, 8, 9, 10, 11, 0, 1, 2, 3, 4, 5, 6],
    [12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23]]> : tensor<2x12xi32>

  %again = call @rolled_row(%once) : (tensor<2x12xi32>) -> tensor<1x12xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %twice = stablehlo.dynamic_update_slice %once, %again, %zero, %zero
    : (tensor<2x12xi32>, tensor<1x12xi32>, tensor<i32>, tensor<i32>) -> tensor<2x12xi32>
  check.expect_eq_const %twice, dense<[[2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 0, 1],
    [12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23]]> : tensor<2x12xi32>
  return
}

// -1e30 absorbs a score. So a row that is all masked is exactly its maximum, and no other row loses its scores, as it
// would if the product were distributed.
func.func @masked_scores_minus_their_maximum() {
  %s = stablehlo.constant dense<[[1.5, 2.5, 9.0], [3.0, 4.0, 5.0]]> : tensor<2x3xf32>
  %mask = stablehlo.constant dense<[[1.0, 1.0, 0.0], [0.0, 0.0, 0.0]]> : tensor<2x3xf32>
  %one = stablehlo.constant dense<1.0> : tensor<2x3xf32>
  %large = stablehlo.constant dense<-1.0e30> : tensor<2x3xf32>
  %least = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %hidden = stablehlo.subtract %one, %mask : tensor<2x3xf32>
  %penalty = stablehlo.multiply %large, %hidden : tensor<2x3xf32>
  %t = stablehlo.add %s, %penalty : tensor<2x3xf32>
  %most = stablehlo.reduce(%t init: %least) applies stablehlo.maximum across dimensions = [1]
    : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
  %spread = stablehlo.broadcast_in_dim %most, dims = [0] : (tensor<2xf32>) -> tensor<2x3xf32>
  %shifted = stablehlo.subtract %t, %spread : tensor<2x3xf32>
  check.expect_eq_const %shifted, dense<[[-1.0, 0.0, -1.0e30], [0.0, 0.0, 0.0]]> : tensor<2x3xf32>
  return
}

// With x[a,b,c,d,e,f,g] = 96a + 48b + 24c + 12d + 6e + 3f + g and y = 1 + g, the sum over a, c, e and g is
// 48 (48b + 12d + 3f) + 24 (96 + 24 + 6) + 64.
func.func @rank_seven_multiply_and_sum() {
  %flat = stablehlo.iota dim = 0 : tensor<192xf32>
  %x = stablehlo.reshape %flat : (tensor<192xf32>) -> tensor<2x2x2x2x2x2x3xf32>
  %weights = stablehlo.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %y = stablehlo.broadcast_in_dim %weights, dims = [6] : (tensor<3xf32>) -> tensor<2x2x2x2x2x2x3xf32>
  %products = stablehlo.multiply %x, %y : tensor<2x2x2x2x2x2x3xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sums = stablehlo.reduce(%products init: %zero) applies stablehlo.add across dimensions = [0, 2, 4, 6]
    : (tensor<2x2x2x2x2x2x3xf32>, tensor<f32>) -> tensor<2x2x2xf32>
  check.expect_eq_const %sums, dense<[[[3088.0, 3232.0], [3664.0, 3808.0]], [[5392.0, 5536.0], [5968.0, 6112.0]]]>
    : tensor<2x2x2xf32>
  return
}

// Only the last dimension is halved. With 1 at [0, 0] and 2 at [1, 1], X[j, k] = 1 + 2 (-i)^(j + k).
func.func @two_dimensional_real_fft() {
  %x = stablehlo.constant dense<[[1.0, 0.0, 0.0, 0.0], [0.0, 2.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0]]>
    : tensor<4x4xf32>
  %spectrum = stablehlo.fft %x, type = RFFT, length = [4, 4] : (tensor<4x4xf32>) -> tensor<4x3xcomplex<f32>>
  check.expect_almost_eq_const %spectrum, dense<[[(3.0, 0.0), (1.0, -2.0), (-1.0, 0.0)],
    [(1.0, -2.0), (-1.0, 0.0), (1.0, 2.0)], [(-1.0, 0.0), (1.0, 2.0), (3.0, 0.0)],
    [(1.0, 2.0), (3.0, 0.0), (1.0, -2.0)]]> : tensor<4x3xcomplex<f32>>
  return
}

// plan_test.c checks that compiling this takes no memory for the splat.
func.func @sum_over_a_captured_splat() {
  %splat = stablehlo.constant dense<0.25> : tensor<200000x10x10xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %yes = stablehlo.constant dense<true> : tensor<i1>
  %sums = "stablehlo.if"(%yes) ({
    %summed = stablehlo.reduce(%splat init: %zero) applies stablehlo.add across dimensions = [0, 2]
      : (tensor<200000x10x10xf32>, tensor<f32>) -> tensor<10xf32>
    stablehlo.return %summed : tensor<10xf32>
  }, {
    %none = stablehlo.constant dense<0.0> : tensor<10xf32>
    stablehlo.return %none : tensor<10xf32>
  }) : (tensor<i1>) -> tensor<10xf32>
  check.expect_eq_const %sums, dense<500000.0> : tensor<10xf32>
  return
}
