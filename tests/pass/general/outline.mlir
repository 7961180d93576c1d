// RUN: tensel opt %s --outline-repeats=min-length=3 -o %t.mlir && FileCheck %s < %t.mlir
// RUN: tensel run %s --engine reference && tensel run %t.mlir --engine reference && tensel run %t.mlir
// RUN: tensel opt %t.mlir --inline | FileCheck %s --check-prefix=KEPT
// RUN: tensel opt %s --outline-repeats=min-length=3 --mlir-print-debuginfo | FileCheck %s --check-prefix=PLACES
// RUN: tensel opt %s --outline-repeats="min-length=3 min-repeats=5" | FileCheck %s --check-prefix=NONE
// RUN: tensel opt %s --outline-repeats | FileCheck %s --check-prefix=NONE
// RUN: not tensel opt %s --outline-repeats=max-length=long 2>&1 | FileCheck %s --check-prefix=OPTION

// KEPT-COUNT-7: call @repeat_
// NONE-NOT: no_inline
// OPTION: error: the option max-length of outline-repeats is 'long'
// PLACES-DAG: "layer.py":1:1
// PLACES-DAG: "layer.py":2:1

// The weights differ and are passed; the splat does not. Only the second layer's product is used later.
// CHECK-LABEL: @layers
// CHECK-NOT: dense<1>
// CHECK: %[[A:.*]]:2 = call @repeat_1(
// CHECK: %[[B:.*]]:2 = call @repeat_1(%[[A]]#1,
// CHECK: %[[C:.*]]:2 = call @repeat_1(%[[B]]#1,
// CHECK-NEXT: check.expect_eq_const %[[B]]#0
// CHECK-NEXT: check.expect_eq_const %[[C]]#1
func.func @layers() {
  %x = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %ones = stablehlo.broadcast_in_dim %one, dims = [] : (tensor<i32>) -> tensor<2xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  // Both factors are one value here, and two in the later layers.
  %a0 = stablehlo.multiply %x, %x : tensor<2xi32> loc("layer.py":1:1)
  %a1 = stablehlo.add %a0, %ones : tensor<2xi32>
  %a2 = stablehlo.reduce(%a1 init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
  %a3 = stablehlo.broadcast_in_dim %a2, dims = [] : (tensor<i32>) -> tensor<2xi32>
  %a4 = stablehlo.subtract %a3, %x : tensor<2xi32>
  %v = stablehlo.constant dense<[2, 3]> : tensor<2xi32>
  %b0 = stablehlo.multiply %a4, %v : tensor<2xi32> loc("layer.py":2:1)
  %more_ones = stablehlo.broadcast_in_dim %one, dims = [] : (tensor<i32>) -> tensor<2xi32>
  %b1 = stablehlo.add %b0, %more_ones : tensor<2xi32>
  %b2 = stablehlo.reduce(%b1 init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
  %b3 = stablehlo.broadcast_in_dim %b2, dims = [] : (tensor<i32>) -> tensor<2xi32>
  %b4 = stablehlo.subtract %b3, %a4 : tensor<2xi32>
  %w = stablehlo.constant dense<[-1, 2]> : tensor<2xi32>
  %c0 = stablehlo.multiply %b4, %w : tensor<2xi32>
  %c1 = stablehlo.add %c0, %ones : tensor<2xi32>
  %c2 = stablehlo.reduce(%c1 init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
  %c3 = stablehlo.broadcast_in_dim %c2, dims = [] : (tensor<i32>) -> tensor<2xi32>
  %c4 = stablehlo.subtract %c3, %b4 : tensor<2xi32>
  check.expect_eq_const %b0, dense<[12, 15]> : tensor<2xi32>
  check.expect_eq_const %c4, dense<[4, 3]> : tensor<2xi32>
  func.return
}

// The fourth step has the same ops, wired otherwise. The last is in a branch, and uses values from outside it.
// CHECK-LABEL: @wiring
// CHECK-COUNT-3: call @repeat_2(
// CHECK-NEXT: stablehlo.add
// CHECK: stablehlo.case
// CHECK-NEXT: call @repeat_2(
func.func @wiring() {
  %x = stablehlo.constant dense<3> : tensor<i64>
  %index = stablehlo.constant dense<0> : tensor<i32>
  %a0 = stablehlo.add %x, %x : tensor<i64>
  %a1 = stablehlo.negate %a0 : tensor<i64>
  %a2 = stablehlo.subtract %a0, %a1 : tensor<i64>
  %b0 = stablehlo.add %a2, %x : tensor<i64>
  %b1 = stablehlo.negate %b0 : tensor<i64>
  %b2 = stablehlo.subtract %b0, %b1 : tensor<i64>
  %c0 = stablehlo.add %b2, %x : tensor<i64>
  %c1 = stablehlo.negate %c0 : tensor<i64>
  %c2 = stablehlo.subtract %c0, %c1 : tensor<i64>
  %d0 = stablehlo.add %c2, %x : tensor<i64>
  %d1 = stablehlo.negate %d0 : tensor<i64>
  %d2 = stablehlo.subtract %d1, %d0 : tensor<i64>
  %e = "stablehlo.case"(%index) ({
    %e0 = stablehlo.add %d2, %x : tensor<i64>
    %e1 = stablehlo.negate %e0 : tensor<i64>
    %e2 = stablehlo.subtract %e0, %e1 : tensor<i64>
    stablehlo.return %e2 : tensor<i64>
  }) : (tensor<i32>) -> tensor<i64>
  check.expect_eq_const %e, dense<-270> : tensor<i64>
  func.return
}

func.func private @repeat_0() {
  func.return
}

// CHECK: func.func private @repeat_1(%[[X:.*]]: tensor<2xi32>, %[[W:.*]]: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) attributes {no_inline}
// CHECK-NEXT: stablehlo.constant dense<1>
// CHECK: stablehlo.multiply %[[X]], %[[W]]
// CHECK: func.func private @repeat_2(%{{[a-z0-9]*}}: tensor<i64>) -> tensor<i64>
