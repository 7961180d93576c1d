// RUN: tensel opt %s --allow-unregistered-dialect --dce | FileCheck %s

// CHECK-LABEL: @effects
// CHECK-NEXT: @loud
// CHECK-NEXT: "other.op"
// CHECK-NEXT: return
func.func @effects(%x: tensor<f32>) {
  %0 = stablehlo.abs %x : tensor<f32>
  %1 = stablehlo.custom_call @quiet(%0) : (tensor<f32>) -> tensor<f32>
  %2 = stablehlo.custom_call @loud(%x) {has_side_effect = true} : (tensor<f32>) -> tensor<f32>
  %3 = "other.op"() : () -> i1
  return
}

// The result needs %a, which needs %b; %c only feeds itself.
// CHECK-LABEL: @carries
// CHECK: %0:3 = stablehlo.while({{.*}} = %arg0, {{.*}} = %arg1, {{.*}} = %arg2)
// CHECK-NOT: cosine
// CHECK: return %0#1
func.func @carries(%go: tensor<i1>, %x: tensor<f32>, %y: tensor<f32>, %z: tensor<f32>) -> tensor<f32> {
  %0:4 = stablehlo.while(%p = %go, %c = %z, %a = %x, %b = %y) : tensor<i1>, tensor<f32>, tensor<f32>, tensor<f32>
  cond {
    stablehlo.return %p : tensor<i1>
  } do {
    %q = stablehlo.not %p : tensor<i1>
    %1 = stablehlo.add %a, %b : tensor<f32>
    %2 = stablehlo.sine %b : tensor<f32>
    %3 = stablehlo.cosine %c : tensor<f32>
    stablehlo.return %q, %3, %1, %2 : tensor<i1>, tensor<f32>, tensor<f32>, tensor<f32>
  }
  return %0#2 : tensor<f32>
}

// CHECK-LABEL: @sort
// CHECK: %0:2 = "stablehlo.sort"(%arg1, %arg2)
// CHECK: return %0#1
func.func @sort(%idle: tensor<4xi8>, %keys: tensor<4xf32>, %values: tensor<4xi32>) -> tensor<4xi32> {
  %0:3 = "stablehlo.sort"(%idle, %keys, %values) ({
  ^bb0(%a: tensor<i8>, %b: tensor<i8>, %c: tensor<f32>, %d: tensor<f32>, %e: tensor<i32>, %f: tensor<i32>):
    %1 = stablehlo.compare LT, %c, %d : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<4xi8>, tensor<4xf32>, tensor<4xi32>) -> (tensor<4xi8>, tensor<4xf32>, tensor<4xi32>)
  return %0#2 : tensor<4xi32>
}

// CHECK-LABEL: @reduce
// CHECK-NEXT: stablehlo.reduce(%arg1 init: %arg2) applies stablehlo.maximum
func.func @reduce(%x: tensor<4xf32>, %y: tensor<4xf32>, %z: tensor<f32>) -> tensor<f32> {
  %0:2 = "stablehlo.reduce"(%x, %y, %z, %z) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<f32>, %d: tensor<f32>):
    %1 = stablehlo.add %a, %c : tensor<f32>
    %2 = stablehlo.maximum %b, %d : tensor<f32>
    stablehlo.return %1, %2 : tensor<f32>, tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<4xf32>, tensor<4xf32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return %0#1 : tensor<f32>
}

// CHECK-LABEL: @branches
// CHECK: %0 = "stablehlo.case"
// CHECK-NOT: sine
// CHECK: return %0
func.func @branches(%i: tensor<i32>, %x: tensor<f32>) -> tensor<f32> {
  %0:2 = "stablehlo.case"(%i) ({
    %1 = stablehlo.sine %x : tensor<f32>
    stablehlo.return %1, %x : tensor<f32>, tensor<f32>
  }, {
    %1 = stablehlo.abs %x : tensor<f32>
    stablehlo.return %x, %1 : tensor<f32>, tensor<f32>
  }) : (tensor<i32>) -> (tensor<f32>, tensor<f32>)
  return %0#1 : tensor<f32>
}
