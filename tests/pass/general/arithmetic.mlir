// RUN: tensel opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @exact_identities
// CHECK-NEXT: return %arg0
func.func @exact_identities(%x: tensor<4xf32>) -> tensor<4xf32> {
  %minus_zero = stablehlo.constant dense<-0.0> : tensor<4xf32>
  %one = stablehlo.constant dense<1.0> : tensor<4xf32>
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<4xf32>
  %0 = stablehlo.add %minus_zero, %x : tensor<4xf32>
  %1 = stablehlo.multiply %0, %one : tensor<4xf32>
  %2 = stablehlo.maximum %lowest, %1 : tensor<4xf32>
  %3 = stablehlo.negate %2 : tensor<4xf32>
  %4 = stablehlo.negate %3 : tensor<4xf32>
  %5 = stablehlo.convert %4 : (tensor<4xf32>) -> tensor<4xf64>
  %6 = stablehlo.convert %5 : (tensor<4xf64>) -> tensor<4xf32>
  return %6 : tensor<4xf32>
}

// Each would be wrong for a negative zero, a NaN or a rounded value.
// CHECK-LABEL: @false_identities
// CHECK: stablehlo.add
// CHECK-NEXT: stablehlo.multiply
// CHECK-NEXT: stablehlo.subtract
// CHECK-NEXT: stablehlo.convert
// CHECK-NEXT: stablehlo.convert
// CHECK-NEXT: stablehlo.divide
// CHECK-NEXT: stablehlo.power
// CHECK-NEXT: stablehlo.compare
func.func @false_identities(%x: tensor<f32>) -> tensor<i1> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %three = stablehlo.constant dense<3.0> : tensor<f32>
  %half = stablehlo.constant dense<0.5> : tensor<f32>
  %0 = stablehlo.add %x, %zero : tensor<f32>
  %1 = stablehlo.multiply %0, %zero : tensor<f32>
  %2 = stablehlo.subtract %1, %1 : tensor<f32>
  %3 = stablehlo.convert %2 : (tensor<f32>) -> tensor<bf16>
  %4 = stablehlo.convert %3 : (tensor<bf16>) -> tensor<f32>
  %5 = stablehlo.divide %4, %three : tensor<f32>
  %6 = stablehlo.power %5, %half : tensor<f32>
  %7 = stablehlo.compare EQ, %6, %6 : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %7 : tensor<i1>
}

// CHECK-LABEL: @cheaper_ops
// CHECK: %[[C:.*]] = stablehlo.constant dense<5.000000e-01>
// CHECK-NEXT: %[[H:.*]] = stablehlo.multiply %arg0, %[[C]]
// CHECK-NEXT: stablehlo.multiply %[[H]], %[[H]]
// CHECK: stablehlo.shift_right_logical %arg1
// CHECK: stablehlo.divide %arg2
func.func @cheaper_ops(%x: tensor<f32>, %u: tensor<ui32>, %i: tensor<i32>) -> (tensor<f32>, tensor<ui32>, tensor<i32>) {
  %two = stablehlo.constant dense<2.0> : tensor<f32>
  %0 = stablehlo.divide %x, %two : tensor<f32>
  %1 = stablehlo.power %0, %two : tensor<f32>
  %unsigned = stablehlo.constant dense<8> : tensor<ui32>
  %2 = stablehlo.divide %u, %unsigned : tensor<ui32>
  %signed = stablehlo.constant dense<8> : tensor<i32>
  %3 = stablehlo.divide %i, %signed : tensor<i32>
  return %1, %2, %3 : tensor<f32>, tensor<ui32>, tensor<i32>
}

// CHECK-LABEL: @wide_counter
// CHECK-NOT: ui64
// CHECK: %[[HIGH:.*]] = stablehlo.constant dense<0> : tensor<100x50xui32>
// CHECK-NOT: ui64
// CHECK: %[[LOW:.*]] = stablehlo.add
// CHECK-NEXT: return %[[HIGH]], %[[LOW]]
func.func @wide_counter() -> (tensor<100x50xui32>, tensor<100x50xui32>) {
  %row = stablehlo.iota dim = 0 : tensor<100x50xui64>
  %column = stablehlo.iota dim = 1 : tensor<100x50xui64>
  %width = stablehlo.constant dense<50> : tensor<100x50xui64>
  %bits = stablehlo.constant dense<32> : tensor<100x50xui64>
  %0 = stablehlo.multiply %width, %row : tensor<100x50xui64>
  %1 = stablehlo.add %0, %column : tensor<100x50xui64>
  %2 = stablehlo.shift_right_logical %1, %bits : tensor<100x50xui64>
  %3 = stablehlo.convert %2 : (tensor<100x50xui64>) -> tensor<100x50xui32>
  %4 = stablehlo.convert %1 : (tensor<100x50xui64>) -> tensor<100x50xui32>
  return %3, %4 : tensor<100x50xui32>, tensor<100x50xui32>
}

// 99 + 100 wraps round in eight bits, and 99 + 28 does not.
// CHECK-LABEL: @ranges_wrap
// CHECK: %[[OPEN:.*]] = stablehlo.compare
// CHECK: %[[NEVER:.*]] = stablehlo.constant dense<false>
// CHECK: return %[[OPEN]], %[[NEVER]]
func.func @ranges_wrap() -> (tensor<100xi1>, tensor<100xi1>) {
  %i = stablehlo.iota dim = 0 : tensor<100xi8>
  %zero = stablehlo.constant dense<0> : tensor<100xi8>
  %far = stablehlo.constant dense<100> : tensor<100xi8>
  %near = stablehlo.constant dense<28> : tensor<100xi8>
  %0 = stablehlo.add %i, %far : tensor<100xi8>
  %1 = stablehlo.compare LT, %0, %zero : (tensor<100xi8>, tensor<100xi8>) -> tensor<100xi1>
  %2 = stablehlo.add %i, %near : tensor<100xi8>
  %3 = stablehlo.compare LT, %2, %zero : (tensor<100xi8>, tensor<100xi8>) -> tensor<100xi1>
  return %1, %3 : tensor<100xi1>, tensor<100xi1>
}

// A stored 1 means 0.5 here.
!half = tensor<2x!quant.uniform<i8:f32, 0.5>>
// CHECK-LABEL: @quantized
// CHECK: stablehlo.multiply
func.func @quantized(%x: !half) -> !half {
  %c = stablehlo.constant() {value = dense<1> : tensor<2xi8>} : () -> !half
  %0 = stablehlo.multiply %x, %c : !half
  return %0 : !half
}

// CHECK-LABEL: @nothing_to_reduce
// CHECK-NEXT: return %arg2, %arg3
func.func @nothing_to_reduce(%x: tensor<0xf32>, %y: tensor<0xi32>, %a: tensor<f32>, %b: tensor<i32>) -> (tensor<f32>, tensor<i32>) {
  %0:2 = "stablehlo.reduce"(%x, %y, %a, %b) ({
  ^bb0(%p: tensor<f32>, %q: tensor<i32>, %r: tensor<f32>, %s: tensor<i32>):
    stablehlo.return %r, %s : tensor<f32>, tensor<i32>
  }) {dimensions = array<i64: 0>} : (tensor<0xf32>, tensor<0xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
  return %0#0, %0#1 : tensor<f32>, tensor<i32>
}
