// RUN: tensel run %s --engine reference --output %t.before.npz
// RUN: tensel opt %s --expand-random -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=stablehlo.rng < %t.mlir
// RUN: tensel run %t.mlir --engine reference --output %t.after.npz
// RUN: cmp %t.before.npz %t.after.npz
// RUN: tensel run %s --no-fold --output %t.native.npz
// RUN: cmp %t.before.npz %t.native.npz

// CHECK: @main
// The counters are about to carry into their upper words.
func.func @main() -> (tensor<3x4x2xui32>, tensor<3x5xui16>, tensor<3xui64>, tensor<ui8>, tensor<2xui64>, tensor<7xui32>, tensor<3xui64>, tensor<3xui64>, tensor<5xui8>, tensor<2xui64>, tensor<5xi32>, tensor<3xf32>, tensor<4xf32>) {
  %two = stablehlo.constant dense<[81985529216486895, 4294967294]> : tensor<2xui64>
  %three = stablehlo.constant dense<[81985529216486895, 18446744073709551615, 5]> : tensor<3xui64>
  %s0, %0 = stablehlo.rng_bit_generator %two, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x4x2xui32>)
  %s1, %1 = stablehlo.rng_bit_generator %s0, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3x5xui16>)
  %s2, %2 = stablehlo.rng_bit_generator %s1, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3xui64>)
  %s3, %3 = stablehlo.rng_bit_generator %s2, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<ui8>)
  %s4, %4 = stablehlo.rng_bit_generator %three, algorithm = PHILOX : (tensor<3xui64>) -> (tensor<3xui64>, tensor<7xui32>)
  %s5, %5 = stablehlo.rng_bit_generator %s4, algorithm = PHILOX : (tensor<3xui64>) -> (tensor<3xui64>, tensor<3xui64>)
  %s6, %6 = stablehlo.rng_bit_generator %two, algorithm = DEFAULT : (tensor<2xui64>) -> (tensor<2xui64>, tensor<5xui8>)

  // Each turn of the loop draws new numbers, and the stream goes on after it.
  %low = stablehlo.constant dense<-3> : tensor<i32>
  %high = stablehlo.constant dense<1000> : tensor<i32>
  %last = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %zeros = stablehlo.constant dense<0> : tensor<5xi32>
  %7:2 = stablehlo.while(%i = %low, %sum = %zeros) : tensor<i32>, tensor<5xi32>
  cond {
    %more = stablehlo.compare LT, %i, %last : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %five = stablehlo.constant dense<5> : tensor<1xi64>
    %drawn = stablehlo.rng %low, %high, %five, distribution = UNIFORM : (tensor<i32>, tensor<i32>, tensor<1xi64>) -> tensor<5xi32>
    %total = stablehlo.add %sum, %drawn : tensor<5xi32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %total : tensor<i32>, tensor<5xi32>
  }
  %a = stablehlo.constant dense<0.5> : tensor<f32>
  %b = stablehlo.constant dense<2.0> : tensor<f32>
  %size3 = stablehlo.constant dense<3> : tensor<1xi64>
  %size4 = stablehlo.constant dense<4> : tensor<1xi64>
  %8 = stablehlo.rng %a, %b, %size3, distribution = NORMAL : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> tensor<3xf32>
  %9 = stablehlo.rng %a, %b, %size4, distribution = UNIFORM : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> tensor<4xf32>
  return %0, %1, %2, %3, %s3, %4, %5, %s5, %6, %s6, %7#1, %8, %9 : tensor<3x4x2xui32>, tensor<3x5xui16>, tensor<3xui64>, tensor<ui8>, tensor<2xui64>, tensor<7xui32>, tensor<3xui64>, tensor<3xui64>, tensor<5xui8>, tensor<2xui64>, tensor<5xi32>, tensor<3xf32>, tensor<4xf32>
}
