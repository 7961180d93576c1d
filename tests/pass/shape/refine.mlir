// RUN: tensel opt %s --split-input-file --stablehlo-refine-shapes | FileCheck %s --implicit-check-not='?'

// The size passes through a call and a carry.
// CHECK-LABEL: @through_calls_and_loops
// CHECK-SAME: -> tensor<6xi32>
// CHECK: stablehlo.while
// CHECK: dense<[0, 1, 2, 3, 4, 5]> : tensor<6xi32>
func.func @through_calls_and_loops(%x: tensor<2x3xi32>, %go: tensor<i1>) -> tensor<?xi32> {
  %rows = stablehlo.get_dimension_size %x, dim = 0 : (tensor<2x3xi32>) -> tensor<i32>
  %shape = call @triple(%rows) : (tensor<i32>) -> tensor<1xi32>
  %flat = stablehlo.dynamic_reshape %x, %shape : (tensor<2x3xi32>, tensor<1xi32>) -> tensor<?xi32>
  %0:3 = stablehlo.while(%p = %go, %s = %shape, %v = %flat) : tensor<i1>, tensor<1xi32>, tensor<?xi32>
  cond {
    stablehlo.return %p : tensor<i1>
  } do {
    %q = stablehlo.not %p : tensor<i1>
    %1 = stablehlo.dynamic_iota %s, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
    %2 = stablehlo.add %v, %1 : tensor<?xi32>
    stablehlo.return %q, %s, %2 : tensor<i1>, tensor<1xi32>, tensor<?xi32>
  }
  return %0#2 : tensor<?xi32>
}
func.func private @triple(%n: tensor<i32>) -> tensor<1xi32> {
  %three = stablehlo.constant dense<3> : tensor<i32>
  %0 = stablehlo.multiply %n, %three : tensor<i32>
  %1 = stablehlo.reshape %0 : (tensor<i32>) -> tensor<1xi32>
  return %1 : tensor<1xi32>
}

// -----

// CHECK-LABEL: @moving_window
// CHECK: stablehlo.pad %arg0, %arg2, low = [1], high = [1], interior = [1]
// CHECK: stablehlo.dynamic_slice {{.*}} sizes = [3]
func.func @moving_window(%x: tensor<4xf32>, %start: tensor<1xi32>, %z: tensor<f32>) -> tensor<?xf32> {
  %one = stablehlo.constant dense<1> : tensor<1xi32>
  %size = stablehlo.constant dense<3> : tensor<1xi32>
  %0 = stablehlo.dynamic_pad %x, %z, %one, %one, %one : (tensor<4xf32>, tensor<f32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  %limit = stablehlo.add %start, %size : tensor<1xi32>
  %1 = stablehlo.real_dynamic_slice %0, %start, %limit, %one : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @custom_calls
// CHECK: "stablehlo.reduce_window"{{.*}} window_dimensions = array<i64: 2>
// CHECK: stablehlo.add
// CHECK: chlo.top_k({{.*}}, k = 2)
// CHECK: stablehlo.rng_bit_generator {{.*}} tensor<2xui32>
// CHECK: stablehlo.custom_call @kernel(%arg0) : (tensor<5xf32>) -> tensor<2xf32>
func.func @custom_calls(%x: tensor<5xf32>, %z: tensor<f32>, %key: tensor<2xui64>) -> (tensor<?xf32>, tensor<?xui32>, tensor<?xf32>) {
  %one = stablehlo.constant dense<1> : tensor<1xi32>
  %two = stablehlo.constant dense<2> : tensor<1xi32>
  %k = stablehlo.constant dense<2> : tensor<i32>
  %padding = stablehlo.constant dense<[[1, 0]]> : tensor<1x2xi32>
  %0 = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x, %z, %two, %one, %one, %one, %padding) {called_computations = [@sum]} : (tensor<5xf32>, tensor<f32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<?xf32>
  %1:2 = stablehlo.custom_call @stablehlo.dynamic_top_k(%0, %k) : (tensor<?xf32>, tensor<i32>) -> (tensor<?xf32>, tensor<?xi32>)
  %2:2 = stablehlo.custom_call @stablehlo.dynamic_rng_bit_generator(%key, %two) {rng_algorithm = #stablehlo<rng_algorithm THREE_FRY>} : (tensor<2xui64>, tensor<1xi32>) -> (tensor<2xui64>, tensor<?xui32>)
  %3 = stablehlo.custom_call @kernel(%x, %two) {indices_of_shape_operands = dense<1> : tensor<1xi64>} : (tensor<5xf32>, tensor<1xi32>) -> tensor<?xf32>
  return %1#0, %2#1, %3 : tensor<?xf32>, tensor<?xui32>, tensor<?xf32>
}
func.func private @sum(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.add %a, %b : tensor<f32>
  return %0 : tensor<f32>
}

// -----

// CHECK-LABEL: @composite
// CHECK: decomposition = @wave_0
// CHECK: func.func private @wave_0(%arg0: tensor<3xf32>) -> tensor<3xf32>
func.func @composite(%x: tensor<f32>) -> tensor<?xf32> {
  %shape = stablehlo.constant dense<3> : tensor<1xi32>
  %0 = stablehlo.dynamic_broadcast_in_dim %x, %shape, dims = [] : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
  %1 = stablehlo.composite "my.wave" %0 {decomposition = @wave} : (tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}
func.func private @wave(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = stablehlo.sine %x : tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @static_programs_are_not_folded
// CHECK: stablehlo.negate
func.func @static_programs_are_not_folded() -> tensor<i32> {
  %c = stablehlo.constant dense<2> : tensor<i32>
  %0 = stablehlo.negate %c : tensor<i32>
  return %0 : tensor<i32>
}

// -----

// CHECK-LABEL: @branches
// CHECK-SAME: -> tensor<2xf32>
func.func @branches(%p: tensor<i1>, %x: tensor<4xf32>) -> tensor<?xf32> {
  %size = stablehlo.constant dense<2> : tensor<i32>
  %cut = stablehlo.set_dimension_size %x, %size, dim = 0 : (tensor<4xf32>, tensor<i32>) -> tensor<?xf32>
  %0 = "stablehlo.if"(%p) ({
    stablehlo.return %cut : tensor<?xf32>
  }, {
    %1 = stablehlo.sine %cut : tensor<?xf32>
    stablehlo.return %1 : tensor<?xf32>
  }) : (tensor<i1>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
