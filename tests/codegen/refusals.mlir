// RUN: not tensel run %s --entry huge 2>&1 | FileCheck %s --check-prefix HUGE
// RUN: not tensel run %s --entry wrapping 2>&1 | FileCheck %s --check-prefix WRAPPING
// RUN: not tensel run %s --entry far --no-fold 2>&1 | FileCheck %s --check-prefix FAR
// RUN: not tensel run %s --entry endless 2>&1 | FileCheck %s --check-prefix ENDLESS
// RUN: not tensel run %s --entry recursive 2>&1 | FileCheck %s --check-prefix RECURSIVE

func.func @huge() {
  // HUGE: refusals.mlir:[[@LINE+1]]:{{.*}} has a value of over 70368744177664 bytes
  %x = stablehlo.iota dim = 0 : tensor<100000000x100000000xi32>
  check.expect_eq %x, %x : tensor<100000000x100000000xi32>
  return
}

func.func @wrapping() {
  // WRAPPING: refusals.mlir:[[@LINE+1]]:{{.*}} has a value of over 70368744177664 bytes
  %x = stablehlo.iota dim = 0 : tensor<4294967296x4294967296xi8>
  check.expect_eq %x, %x : tensor<4294967296x4294967296xi8>
  return
}

func.func @far() -> tensor<4x30xi8> {
  %x = stablehlo.iota dim = 1 : tensor<2x30xi8>
  %least = stablehlo.constant dense<-128> : tensor<i8>
  // FAR: refusals.mlir:[[@LINE+1]]:{{.*}} paddings or strides that overflow 64 bits
  %y = "stablehlo.reduce_window"(%x, %least) ({
  ^bb0(%a: tensor<i8>, %b: tensor<i8>):
    %most = stablehlo.maximum %a, %b : tensor<i8>
    stablehlo.return %most : tensor<i8>
  }) {padding = dense<[[576460752303423486, 2], [0, 0]]> : tensor<2x2xi64>, window_dimensions = array<i64: 3, 1>,
      window_dilations = array<i64: 288230376151711743, 1>} : (tensor<2x30xi8>, tensor<i8>) -> tensor<4x30xi8>
  return %y : tensor<4x30xi8>
}

func.func @endless() {
  %x = stablehlo.iota dim = 0 : tensor<2000000x2000000xf32>
  // ENDLESS: refusals.mlir:[[@LINE+1]]:{{.*}} needs more arithmetic than could ever be done
  %y = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0]
    : (tensor<2000000x2000000xf32>, tensor<2000000x2000000xf32>) -> tensor<2000000x2000000xf32>
  check.expect_eq %y, %y : tensor<2000000x2000000xf32>
  return
}

func.func private @again(%x: tensor<f32>) -> tensor<f32> attributes {no_inline} {
  // RECURSIVE: refusals.mlir:[[@LINE+1]]:{{.*}} is recursive
  %y = call @again(%x) : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

func.func @recursive() {
  %x = stablehlo.constant dense<1.0> : tensor<f32>
  %y = call @again(%x) : (tensor<f32>) -> tensor<f32>
  check.expect_eq %x, %y : tensor<f32>
  return
}
