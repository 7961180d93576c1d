// RUN: tensel opt %s --simplify-loops | FileCheck %s

// The shifts swap places on each trip.
// CHECK-LABEL: @unrolled
// CHECK-DAG: %[[THREE:.*]] = stablehlo.constant dense<3> : tensor<99xui32>
// CHECK-DAG: %[[A:.*]] = stablehlo.shift_left %arg0, %[[THREE]]
// CHECK-DAG: %[[FIVE:.*]] = stablehlo.constant dense<5> : tensor<99xui32>
// CHECK-DAG: %[[B:.*]] = stablehlo.shift_left %[[A]], %[[FIVE]]
// CHECK-NEXT: %[[C:.*]] = stablehlo.shift_left %[[B]], %[[THREE]]
// CHECK-NEXT: return %[[C]]
func.func @unrolled(%x: tensor<99xui32>) -> tensor<99xui32> {
  %start = stablehlo.constant dense<6> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %three = stablehlo.constant dense<3> : tensor<ui32>
  %five = stablehlo.constant dense<5> : tensor<ui32>
  %0:4 = stablehlo.while(%i = %start, %v = %x, %a = %three, %b = %five) : tensor<i32>, tensor<99xui32>, tensor<ui32>, tensor<ui32>
  cond {
    %go = stablehlo.compare GE, %i, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %next = stablehlo.subtract %i, %two : tensor<i32>
    %1 = stablehlo.broadcast_in_dim %a, dims = [] : (tensor<ui32>) -> tensor<99xui32>
    %2 = stablehlo.shift_left %v, %1 : tensor<99xui32>
    stablehlo.return %next, %2, %b, %a : tensor<i32>, tensor<99xui32>, tensor<ui32>, tensor<ui32>
  }
  return %0#1 : tensor<99xui32>
}

// The counter passes 127 by wrapping round, so this does not stop after two trips.
// CHECK-LABEL: @wraps
// CHECK: stablehlo.while
func.func @wraps() -> tensor<i8> {
  %start = stablehlo.constant dense<0> : tensor<i8>
  %step = stablehlo.constant dense<100> : tensor<i8>
  %limit = stablehlo.constant dense<120> : tensor<i8>
  %0 = stablehlo.while(%i = %start) : tensor<i8>
  cond {
    %go = stablehlo.compare LT, %i, %limit : (tensor<i8>, tensor<i8>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %next = stablehlo.add %i, %step : tensor<i8>
    stablehlo.return %next : tensor<i8>
  }
  return %0 : tensor<i8>
}

// CHECK-LABEL: @hoisted
// CHECK: %[[E:.*]] = stablehlo.exponential %arg1
// CHECK-NEXT: %{{.*}}:2 = stablehlo.while
// CHECK: } do {
// CHECK-NOT: exponential
// CHECK: stablehlo.broadcast_in_dim %[[E]]
func.func @hoisted(%x: tensor<4xf32>, %rate: tensor<f32>) -> (tensor<4xf32>, tensor<i32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %limit = stablehlo.constant dense<1000> : tensor<i32>
  %0:4 = stablehlo.while(%i = %zero, %j = %zero, %v = %x, %r = %rate) : tensor<i32>, tensor<i32>, tensor<4xf32>, tensor<f32>
  cond {
    %go = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %1 = stablehlo.exponential %r : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %1, dims = [] : (tensor<f32>) -> tensor<4xf32>
    %3 = stablehlo.multiply %v, %2 : tensor<4xf32>
    %4 = stablehlo.add %i, %one : tensor<i32>
    %5 = stablehlo.add %j, %one : tensor<i32>
    stablehlo.return %4, %5, %3, %r : tensor<i32>, tensor<i32>, tensor<4xf32>, tensor<f32>
  }
  return %0#2, %0#1 : tensor<4xf32>, tensor<i32>
}
