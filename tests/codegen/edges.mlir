// RUN: tensel run %s
// RUN: tensel run %s --no-fold
// RUN: tensel run %s --engine reference

// Corners that random programs do not reach. A barrier keeps the passes from working the answer out.

// A format without a mantissa has no way to write NaN.
func.func @nan_without_a_mantissa_is_infinite() {
  %given = stablehlo.constant dense<[0x7FC00000, 0xFFC00001, 0xFF800000, 5.0]> : tensor<4xf32>
  %x = stablehlo.optimization_barrier %given : tensor<4xf32>
  %none = stablehlo.reduce_precision %x, format = e8m0 : tensor<4xf32>
  check.expect_eq_const %none, dense<[0x7F800000, 0x7F800000, 0xFF800000, 4.0]> : tensor<4xf32>
  %one = stablehlo.reduce_precision %x, format = e5m1 : tensor<4xf32>
  %is_nan = stablehlo.compare NE, %one, %one : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  check.expect_eq_const %is_nan, dense<[true, true, false, false]> : tensor<4xi1>
  return
}

// The widened copy of the constant is written on every run, so it cannot be made ahead.
func.func @scatter_widens_a_constant() {
  %x = stablehlo.constant dense<[100, 101, 102, 103, 104, 105, 106, 107, 108, 109]> : tensor<10xi8>
  %given = stablehlo.constant dense<[[1], [1]]> : tensor<2x1xi32>
  %where = stablehlo.optimization_barrier %given : tensor<2x1xi32>
  %updates = stablehlo.constant dense<[100, 99]> : tensor<2xi8>
  %y = "stablehlo.scatter"(%x, %where, %updates) ({
  ^bb0(%old: tensor<i32>, %new: tensor<i32>):
    %sum = stablehlo.add %old, %new : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0],
    index_vector_dim = 1>} : (tensor<10xi8>, tensor<2x1xi32>, tensor<2xi8>) -> tensor<10xi32>
  check.expect_eq_const %y, dense<[100, 300, 102, 103, 104, 105, 106, 107, 108, 109]> : tensor<10xi32>
  return
}

func.func @comparator_looks_at_the_low_byte() {
  %given = stablehlo.constant dense<[0x103, 0x301, 0x202]> : tensor<3xi16>
  %x = stablehlo.optimization_barrier %given : tensor<3xi16>
  %sorted = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i16>, %b: tensor<i16>):
    %a_bytes = stablehlo.bitcast_convert %a : (tensor<i16>) -> tensor<2xi8>
    %b_bytes = stablehlo.bitcast_convert %b : (tensor<i16>) -> tensor<2xi8>
    %less = stablehlo.compare LT, %a_bytes, %b_bytes : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi1>
    %low = stablehlo.slice %less [0:1] : (tensor<2xi1>) -> tensor<1xi1>
    %before = stablehlo.reshape %low : (tensor<1xi1>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<3xi16>) -> tensor<3xi16>
  check.expect_eq_const %sorted, dense<[0x301, 0x202, 0x103]> : tensor<3xi16>
  return
}

func.func @true_is_one_when_a_conversion_saturates() {
  %given = stablehlo.constant dense<[true, false]> : tensor<2xi1>
  %x = stablehlo.optimization_barrier %given : tensor<2xi1>
  %number = stablehlo.convert %x : (tensor<2xi1>) -> tensor<2xf32>
  %most = stablehlo.constant dense<127.0> : tensor<2xf32>
  %sum = stablehlo.add %number, %most : tensor<2xf32>
  %byte = stablehlo.convert %sum : (tensor<2xf32>) -> tensor<2xi8>
  check.expect_eq_const %byte, dense<127> : tensor<2xi8>
  return
}

func.func @huge_paddings_cancel() {
  %given = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %x = stablehlo.optimization_barrier %given : tensor<2x3xi32>
  %nine = stablehlo.constant dense<9> : tensor<i32>
  %away = stablehlo.pad %x, %nine, low = [4611686018427387904, 0], high = [-4611686018427387904, 0], interior = [0, 0]
    : (tensor<2x3xi32>, tensor<i32>) -> tensor<2x3xi32>
  check.expect_eq_const %away, dense<9> : tensor<2x3xi32>
  %last = stablehlo.pad %x, %nine, low = [-4611686018427387900, 0], high = [1, 0], interior = [4611686018427387900, 0]
    : (tensor<2x3xi32>, tensor<i32>) -> tensor<3x3xi32>
  check.expect_eq_const %last, dense<[[9, 9, 9], [4, 5, 6], [9, 9, 9]]> : tensor<3x3xi32>
  %middle = stablehlo.pad %x, %nine, low = [0, -9999999996], high = [0, -9999999996], interior = [0, 9999999999]
    : (tensor<2x3xi32>, tensor<i32>) -> tensor<2x9xi32>
  check.expect_eq_const %middle, dense<[[9, 9, 9, 9, 2, 9, 9, 9, 9], [9, 9, 9, 9, 5, 9, 9, 9, 9]]> : tensor<2x9xi32>
  return
}

// Each panel of columns sees a single one of the repeated weights: y[i, j] = 32 (i + 1) (j / 48).
func.func @repeated_weights_fill_whole_panels() {
  %rows = stablehlo.iota dim = 1 : tensor<32x72xf32>
  %ones = stablehlo.constant dense<1.0> : tensor<32x72xf32>
  %given_x = stablehlo.add %rows, %ones : tensor<32x72xf32>
  %given_w = stablehlo.iota dim = 1 : tensor<32x3xf32>
  %exact_w = stablehlo.abs %given_w : tensor<32x3xf32>
  %x, %w = stablehlo.optimization_barrier %given_x, %exact_w : tensor<32x72xf32>, tensor<32x3xf32>
  %spread = stablehlo.broadcast_in_dim %w, dims = [0, 1] : (tensor<32x3xf32>) -> tensor<32x3x48xf32>
  %repeated = stablehlo.reshape %spread : (tensor<32x3x48xf32>) -> tensor<32x144xf32>
  %cut = stablehlo.slice %repeated [0:32, 0:112] : (tensor<32x144xf32>) -> tensor<32x112xf32>
  %y = stablehlo.dot_general %x, %cut, contracting_dims = [0] x [0]
    : (tensor<32x72xf32>, tensor<32x112xf32>) -> tensor<72x112xf32>
  %some = stablehlo.slice %y [0:72:23, 0:112:50] : (tensor<72x112xf32>) -> tensor<4x3xf32>
  check.expect_eq_const %some, dense<[[0.0, 32.0, 64.0], [0.0, 768.0, 1536.0], [0.0, 1504.0, 3008.0],
    [0.0, 2240.0, 4480.0]]> : tensor<4x3xf32>
  return
}

// Only reduce_window dilates. On any other op these names are someone's own attributes.
func.func @select_and_scatter_does_not_dilate() {
  %values = stablehlo.constant dense<[5.0, 1.0, 9.0, 7.0]> : tensor<4xf32>
  %x = stablehlo.optimization_barrier %values : tensor<4xf32>
  %source = stablehlo.constant dense<[10.0]> : tensor<1xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = "stablehlo.select_and_scatter"(%x, %source, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %keep = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %keep : tensor<i1>
  }, {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) {window_dimensions = array<i64: 2>, window_strides = array<i64: 4>, window_dilations = array<i64: 2>}
    : (tensor<4xf32>, tensor<1xf32>, tensor<f32>) -> tensor<4xf32>
  check.expect_eq_const %y, dense<[10.0, 0.0, 0.0, 0.0]> : tensor<4xf32>
  return
}
