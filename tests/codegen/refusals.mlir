// RUN: not tensel run %s --entry huge 2>&1 | FileCheck %s --check-prefix HUGE
// RUN: not tensel run %s --entry wrapping 2>&1 | FileCheck %s --check-prefix WRAPPING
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
