// RUN: tensel run %s --engine reference
// RUN: tensel opt %s --chlo-legalize-to-stablehlo -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=chlo. < %t.mlir
// RUN: tensel run %t.mlir --engine reference
// RUN: tensel run %s --no-fold

// CHECK-LABEL: @broadcasting
func.func @broadcasting() {
  %a = stablehlo.constant dense<[[1], [2]]> : tensor<2x1xi32>
  %b = chlo.constant dense<[1, 2, 3]> : tensor<3xi32>
  %c = stablehlo.constant dense<[10, 20]> : tensor<2xi32>
  %0 = "chlo.broadcast_multiply"(%a, %b) : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  %1 = "chlo.broadcast_add"(%0, %c) {broadcast_dimensions = array<i64: 0>} : (tensor<2x3xi32>, tensor<2xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %1, dense<[[11, 12, 13], [22, 24, 26]]> : tensor<2x3xi32>
  %2 = "chlo.broadcast_compare"(%a, %b) {comparison_direction = #chlo<comparison_direction LT>} : (tensor<2x1xi32>, tensor<3xi32>) -> tensor<2x3xi1>
  %3 = "chlo.broadcast_select"(%2, %b, %a) : (tensor<2x3xi1>, tensor<3xi32>, tensor<2x1xi32>) -> tensor<2x3xi32>
  check.expect_eq_const %3, dense<[[1, 2, 3], [2, 2, 3]]> : tensor<2x3xi32>
  return
}

// CHECK-LABEL: @dynamic
// CHECK: stablehlo.dynamic_broadcast_in_dim
func.func @dynamic(%x: tensor<?x?xf32>, %y: tensor<?xf32>) -> tensor<?x2xi32> {
  %0 = "chlo.broadcast_subtract"(%x, %y) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  %1 = "chlo.erf"(%0) : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %2 = "chlo.constant_like"(%1) {value = -1.0 : f32} : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %3 = stablehlo.multiply %1, %2 : tensor<?x?xf32>
  %4:2 = "chlo.top_k"(%3) {k = 2 : i64} : (tensor<?x?xf32>) -> (tensor<?x2xf32>, tensor<?x2xi32>)
  return %4#1 : tensor<?x2xi32>
}

func.func @dynamic_shapes() {
  %x = stablehlo.constant dense<[[0.5], [1.0]]> : tensor<2x1xf32>
  %y = stablehlo.constant dense<[0.0, 2.0, 1.0]> : tensor<3xf32>
  %a = stablehlo.convert %x : (tensor<2x1xf32>) -> tensor<?x?xf32>
  %b = stablehlo.convert %y : (tensor<3xf32>) -> tensor<?xf32>
  %0 = call @dynamic(%a, %b) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x2xi32>
  %1 = stablehlo.convert %0 : (tensor<?x2xi32>) -> tensor<2x2xi32>
  check.expect_eq_const %1, dense<[[1, 2], [1, 2]]> : tensor<2x2xi32>
  return
}

// With Euler's constant g: psi(1) = -g, psi(1/2) = -g - 2 log 2, psi(-1/4) = 4 + pi / 2 - g - 3 log 2.
// zeta(2, 1) = pi^2 / 6, zeta(2, 1/2) = pi^2 / 2, and zeta(s, q) = zeta(s, q + 1) + q^-s.
func.func @special_functions() {
  %x = stablehlo.constant dense<[1.0, 0.5, -0.5, 10.0]> : tensor<4xf64>
  %w = stablehlo.constant dense<[1.0, 0.5, -0.25, 10.0]> : tensor<4xf64>
  %0 = "chlo.digamma"(%w) : (tensor<4xf64>) -> tensor<4xf64>
  %digamma = stablehlo.constant dense<[-0.5772156649015329, -1.9635100260214235, 2.914139120213528, 2.251752589066721]> : tensor<4xf64>
  check.expect_close %0, %digamma, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %two = stablehlo.constant dense<2.0> : tensor<4xf64>
  %zeta = stablehlo.constant dense<[1.6449340668482264, 4.934802200544679, 8.934802200544679, 0.10516633568168575]> : tensor<4xf64>
  %1 = "chlo.zeta"(%two, %x) : (tensor<4xf64>, tensor<4xf64>) -> tensor<4xf64>
  check.expect_close %1, %zeta, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %one = stablehlo.constant dense<1.0> : tensor<f64>
  %2 = "chlo.broadcast_polygamma"(%one, %x) : (tensor<f64>, tensor<4xf64>) -> tensor<4xf64>
  check.expect_close %2, %zeta, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %y = stablehlo.constant dense<[0.0, 1.0, -10.0, 100.0]> : tensor<4xf64>
  %bessel = stablehlo.constant dense<[0.0, 0.20791041534970844, -0.12126268138445552, 0.03974415302513025]> : tensor<4xf64>
  %3 = "chlo.bessel_i1e"(%y) : (tensor<4xf64>) -> tensor<4xf64>
  check.expect_close %3, %bessel, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  return
}

func.func @bit_exact_functions() {
  %x = stablehlo.constant dense<[1.0, -1.0, 0.0, 0.0, 0x7C00, 2.0]> : tensor<6xf16>
  %y = stablehlo.constant dense<[2.0, 2.0, 1.0, -1.0, 0.0, 2.0]> : tensor<6xf16>
  %0 = "chlo.next_after"(%x, %y) : (tensor<6xf16>, tensor<6xf16>) -> tensor<6xf16>
  check.expect_eq_const %0, dense<[0x3C01, 0xBBFF, 0x0001, 0x8001, 0x7BFF, 2.0]> : tensor<6xf16>
  %1 = "chlo.is_pos_inf"(%x) : (tensor<6xf16>) -> tensor<6xi1>
  check.expect_eq_const %1, dense<[false, false, false, false, true, false]> : tensor<6xi1>
  %a = stablehlo.constant dense<[-1, -9223372036854775808, 4294967296]> : tensor<3xi64>
  %b = stablehlo.constant dense<[1, -9223372036854775808, -12884901888]> : tensor<3xi64>
  %2 = "chlo.mulhi"(%a, %b) : (tensor<3xi64>, tensor<3xi64>) -> tensor<3xi64>
  check.expect_eq_const %2, dense<[-1, 4611686018427387904, -3]> : tensor<3xi64>
  %c = stablehlo.constant dense<[255, 16]> : tensor<2xui8>
  %3 = "chlo.mulhi"(%c, %c) : (tensor<2xui8>, tensor<2xui8>) -> tensor<2xui8>
  check.expect_eq_const %3, dense<[254, 1]> : tensor<2xui8>
  return
}

// CHECK-LABEL: @scan
// CHECK: stablehlo.while
func.func @scan() {
  %x = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %start = stablehlo.constant dense<[0, 100]> : tensor<2xi32>
  %0:2 = chlo.scan(%x) inits(%start) dimension = 1 attributes {is_reverse = true} {
  ^bb0(%entry: tensor<2xi32>, %carry: tensor<2xi32>):
    %sum = stablehlo.add %entry, %carry : tensor<2xi32>
    stablehlo.return %carry, %sum : tensor<2xi32>, tensor<2xi32>
  } : (tensor<2x3xi32>, tensor<2xi32>) -> (tensor<2x3xi32>, tensor<2xi32>)
  check.expect_eq_const %0#0, dense<[[5, 3, 0], [111, 106, 100]]> : tensor<2x3xi32>
  check.expect_eq_const %0#1, dense<[6, 115]> : tensor<2xi32>
  return
}

// The last row belongs to no group.
func.func @ragged_dot() {
  %lhs = stablehlo.constant dense<[[1], [2], [3], [4]]> : tensor<4x1xi32>
  %rhs = stablehlo.constant dense<[[[1, 2]], [[10, 20]]]> : tensor<2x1x2xi32>
  %sizes = stablehlo.constant dense<[1, 2]> : tensor<2xi64>
  %0 = "chlo.ragged_dot"(%lhs, %rhs, %sizes) {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>} : (tensor<4x1xi32>, tensor<2x1x2xi32>, tensor<2xi64>) -> tensor<4x2xi32>
  check.expect_eq_const %0, dense<[[1, 2], [20, 40], [30, 60], [0, 0]]> : tensor<4x2xi32>
  %1 = "chlo.ragged_dot"(%lhs, %lhs, %sizes) {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0], lhs_ragged_dimensions = [0]>} : (tensor<4x1xi32>, tensor<4x1xi32>, tensor<2xi64>) -> tensor<2x1x1xi32>
  check.expect_eq_const %1, dense<[[[1]], [[13]]]> : tensor<2x1x1xi32>
  return
}

func.func @main() {
  call @broadcasting() : () -> ()
  call @dynamic_shapes() : () -> ()
  call @special_functions() : () -> ()
  call @bit_exact_functions() : () -> ()
  call @scan() : () -> ()
  call @ragged_dot() : () -> ()
  return
}
