// RUN: tensel opt %s --stablehlo-aggressive-folder | FileCheck %s
// RUN: tensel opt %s --canonicalize=fold=false | FileCheck %s --check-prefix=KEPT

// CHECK-LABEL: @small
// CHECK-NEXT: dense<14> : tensor<i32>
// CHECK-NEXT: return
// KEPT-LABEL: @small
// KEPT: stablehlo.multiply
// KEPT: stablehlo.reduce
func.func @small() -> tensor<i32> {
  %0 = stablehlo.iota dim = 0 : tensor<4xi32>
  %1 = stablehlo.multiply %0, %0 : tensor<4xi32>
  %z = stablehlo.constant dense<0> : tensor<i32>
  %2 = stablehlo.reduce(%1 init: %z) applies stablehlo.add across dimensions = [0] : (tensor<4xi32>, tensor<i32>) -> tensor<i32>
  return %2 : tensor<i32>
}

// CHECK-LABEL: @huge_splat
// CHECK: dense<9.000000e+00> : tensor<200000x10x10xf32>
// CHECK-NOT: multiply
// CHECK: stablehlo.reduce
func.func @huge_splat() -> tensor<f32> {
  %c = stablehlo.constant dense<3.0> : tensor<f32>
  %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<f32>) -> tensor<200000x10x10xf32>
  %1 = stablehlo.multiply %0, %0 : tensor<200000x10x10xf32>
  %2 = stablehlo.reduce(%1 init: %c) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<200000x10x10xf32>, tensor<f32>) -> tensor<f32>
  return %2 : tensor<f32>
}

// CHECK-LABEL: @before_the_broadcast
// CHECK-NEXT: %[[C:.*]] = stablehlo.constant dense<[5.000000e-01, 2.500000e-01]> : tensor<2xf32>
// CHECK-NEXT: stablehlo.broadcast_in_dim %[[C]], dims = [1]
// CHECK-NEXT: stablehlo.iota
func.func @before_the_broadcast() -> (tensor<500x2xf32>, tensor<1000xi32>) {
  %variance = stablehlo.constant dense<[3.0, 15.0]> : tensor<2xf32>
  %one = stablehlo.constant dense<1.0> : tensor<500x2xf32>
  %0 = stablehlo.broadcast_in_dim %variance, dims = [1] : (tensor<2xf32>) -> tensor<500x2xf32>
  %1 = stablehlo.add %0, %one : tensor<500x2xf32>
  %2 = stablehlo.rsqrt %1 : tensor<500x2xf32>
  %3 = stablehlo.iota dim = 0 : tensor<1000xi32>
  return %2, %3 : tensor<500x2xf32>, tensor<1000xi32>
}

// CHECK-LABEL: @slices
// CHECK-NEXT: dense<{{\[\[}}5, 6]]>
// CHECK-NEXT: dense<{{\[\[}}2], [5]]>
func.func @slices() -> (tensor<1x2xi8>, tensor<2x1xi8>) {
  %c = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %0 = stablehlo.slice %c [1:2, 1:3] : (tensor<2x3xi8>) -> tensor<1x2xi8>
  %1 = stablehlo.slice %c [0:2, 1:2] : (tensor<2x3xi8>) -> tensor<2x1xi8>
  return %0, %1 : tensor<1x2xi8>, tensor<2x1xi8>
}
