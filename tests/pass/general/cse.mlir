// RUN: tensel opt %s --allow-unregistered-dialect --cse | FileCheck %s

// CHECK-LABEL: @operand_order
// CHECK-NEXT: stablehlo.add
// CHECK-NEXT: stablehlo.subtract
// CHECK-NEXT: stablehlo.subtract
// CHECK-NEXT: "other.op"(%0, %0, %1, %2)
// CHECK-NEXT: "other.op"(%0, %0, %1, %2)
func.func @operand_order(%x: tensor<f32>, %y: tensor<f32>) {
  %0 = stablehlo.add %x, %y : tensor<f32>
  %1 = stablehlo.add %y, %x : tensor<f32>
  %2 = stablehlo.subtract %x, %y : tensor<f32>
  %3 = stablehlo.subtract %y, %x : tensor<f32>
  %4 = "other.op"(%0, %1, %2, %3) : (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> i1
  %5 = "other.op"(%0, %1, %2, %3) : (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> i1
  return
}

// CHECK-LABEL: @bodies
// CHECK: return %0, %0, %1
func.func @bodies(%x: tensor<4xf32>, %z: tensor<f32>) -> (tensor<f32>, tensor<f32>, tensor<f32>) {
  %0 = stablehlo.reduce(%x init: %z) applies stablehlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  %1 = stablehlo.reduce(%x init: %z) applies stablehlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  %2 = stablehlo.reduce(%x init: %z) applies stablehlo.maximum across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  return %0, %1, %2 : tensor<f32>, tensor<f32>, tensor<f32>
}

// A branch sees what came before it, but nothing sees into a branch.
// CHECK-LABEL: @scopes
// CHECK: %[[OUTER:.*]] = stablehlo.abs %arg1
// CHECK-NOT: stablehlo.abs
// CHECK: stablehlo.negate %[[OUTER]]
// CHECK: stablehlo.negate %[[OUTER]]
// CHECK: stablehlo.negate %[[OUTER]]
func.func @scopes(%p: tensor<i1>, %x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0 = stablehlo.abs %x : tensor<f32>
  %1 = "stablehlo.if"(%p) ({
    %a = stablehlo.abs %x : tensor<f32>
    %b = stablehlo.negate %a : tensor<f32>
    stablehlo.return %b : tensor<f32>
  }, {
    %b = stablehlo.negate %0 : tensor<f32>
    stablehlo.return %b : tensor<f32>
  }) : (tensor<i1>) -> tensor<f32>
  %2 = stablehlo.negate %0 : tensor<f32>
  return %1, %2 : tensor<f32>, tensor<f32>
}
