// RUN: tensel run %s --engine reference

// Summed one by one, these would stop at 2048.
func.func @long_sums_stay_accurate() {
  %ones = stablehlo.constant dense<1.0> : tensor<8192xf16>
  %zero = stablehlo.constant dense<0.0> : tensor<f16>
  %sum = stablehlo.reduce(%ones init: %zero) applies stablehlo.add across dimensions = [0]
    : (tensor<8192xf16>, tensor<f16>) -> tensor<f16>
  check.expect_eq_const %sum, dense<8192.0> : tensor<f16>
  return
}

func.func private @plus(%a: tensor<i32>, %b: tensor<i32>) -> tensor<i32> {
  %sum = stablehlo.add %a, %b : tensor<i32>
  return %sum : tensor<i32>
}

func.func @a_body_may_widen_and_call() {
  %x = stablehlo.constant dense<[[100, 100, 100], [1, 2, 3]]> : tensor<2x3xi8>
  %zero = stablehlo.constant dense<0> : tensor<i8>
  %sums = "stablehlo.reduce"(%x, %zero) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %sum = func.call @plus(%a, %b) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) {dimensions = array<i64: 1>} : (tensor<2x3xi8>, tensor<i8>) -> tensor<2xi32>
  check.expect_eq_const %sums, dense<[300, 6]> : tensor<2xi32>
  return
}

// The windows slide over 0 2 0 4 0 8 0, and take elements two apart.
func.func @windows_see_the_dilated_and_cut_input() {
  %x = stablehlo.constant dense<[1, 2, 4, 8]> : tensor<4xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %y = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %c : tensor<i32>
  }) {window_dimensions = array<i64: 2>, base_dilations = array<i64: 2>, window_dilations = array<i64: 2>,
    padding = dense<[[-1, 1]]> : tensor<1x2xi64>}
    : (tensor<4xi32>, tensor<i32>) -> tensor<5xi32>
  check.expect_eq_const %y, dense<[0, 6, 0, 12, 0]> : tensor<5xi32>
  return
}

// Quadratic time would take minutes.
func.func @cumulative_sums() {
  %ones = stablehlo.constant dense<1> : tensor<200000xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %places = stablehlo.iota dim = 0 : tensor<200000xi32>
  %rising = stablehlo.add %places, %ones : tensor<200000xi32>
  %falling = stablehlo.reverse %rising, dims = [0] : tensor<200000xi32>
  %forwards = "stablehlo.reduce_window"(%ones, %zero) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %c : tensor<i32>
  }) {window_dimensions = array<i64: 200000>, padding = dense<[[199999, 0]]> : tensor<1x2xi64>}
    : (tensor<200000xi32>, tensor<i32>) -> tensor<200000xi32>
  check.expect_eq %forwards, %rising : tensor<200000xi32>
  %backwards = "stablehlo.reduce_window"(%ones, %zero) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %c : tensor<i32>
  }) {window_dimensions = array<i64: 200000>, padding = dense<[[0, 199999]]> : tensor<1x2xi64>}
    : (tensor<200000xi32>, tensor<i32>) -> tensor<200000xi32>
  check.expect_eq %backwards, %falling : tensor<200000xi32>
  return
}

// Each element is its row's number. Rows 0 to 19 add up to 190, and rows 10 to 29 to 390.
func.func @large_windows() {
  %x = stablehlo.iota dim = 0 : tensor<30x25xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %y = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %c : tensor<i32>
  }) {window_dimensions = array<i64: 20, 20>, window_strides = array<i64: 10, 10>,
    padding = dense<[[0, 0], [0, 5]]> : tensor<2x2xi64>}
    : (tensor<30x25xi32>, tensor<i32>) -> tensor<2x2xi32>
  check.expect_eq_const %y, dense<[[3800, 2850], [7800, 5850]]> : tensor<2x2xi32>
  return
}

func.func @select_and_scatter_never_selects_padding() {
  %x = stablehlo.constant dense<[-1.0, -5.0, -2.0]> : tensor<3xf32>
  %source = stablehlo.constant dense<[1.0, 10.0, 100.0, 1000.0]> : tensor<4xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = "stablehlo.select_and_scatter"(%x, %source, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %keep = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %keep : tensor<i1>
  }, {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) {window_dimensions = array<i64: 2>, padding = dense<1> : tensor<1x2xi64>}
    : (tensor<3xf32>, tensor<4xf32>, tensor<f32>) -> tensor<3xf32>
  check.expect_eq_const %y, dense<[11.0, 0.0, 1100.0]> : tensor<3xf32>
  return
}

// The mean is 2 and the variance 1; with epsilon the deviation is 2.
func.func @batch_norm() {
  %x = stablehlo.constant dense<[[1.0], [3.0]]> : tensor<2x1xf32>
  %scale = stablehlo.constant dense<4.0> : tensor<1xf32>
  %offset = stablehlo.constant dense<10.0> : tensor<1xf32>
  %y, %mean, %variance = "stablehlo.batch_norm_training"(%x, %scale, %offset) {epsilon = 3.0 : f32, feature_index = 1 : i64}
    : (tensor<2x1xf32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<2x1xf32>, tensor<1xf32>, tensor<1xf32>)
  check.expect_eq_const %y, dense<[[8.0], [12.0]]> : tensor<2x1xf32>
  %again = "stablehlo.batch_norm_inference"(%x, %scale, %offset, %mean, %variance) {epsilon = 3.0 : f32, feature_index = 1 : i64}
    : (tensor<2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x1xf32>
  check.expect_eq %again, %y : tensor<2x1xf32>
  %dy = stablehlo.constant dense<[[0.0], [8.0]]> : tensor<2x1xf32>
  %dx, %dscale, %doffset = "stablehlo.batch_norm_grad"(%x, %scale, %mean, %variance, %dy) {epsilon = 3.0 : f32, feature_index = 1 : i64}
    : (tensor<2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>, tensor<1xf32>, tensor<1xf32>)
  check.expect_eq_const %dx, dense<[[-6.0], [6.0]]> : tensor<2x1xf32>
  check.expect_eq_const %dscale, dense<4.0> : tensor<1xf32>
  check.expect_eq_const %doffset, dense<8.0> : tensor<1xf32>
  return
}
