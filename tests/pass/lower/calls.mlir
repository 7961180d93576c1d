// RUN: tensel run %s --engine reference
// RUN: tensel opt %s --legalize-custom-calls --stablehlo-legalize-composite-to-call=except=my.kept -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=custom_call < %t.mlir
// RUN: tensel run %t.mlir --engine reference
// RUN: tensel run %s --no-fold

func.func private @smaller(%a: tensor<f32>, %b: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>) -> tensor<i1> {
  %0 = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %0 : tensor<i1>
}

func.func private @twice(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = stablehlo.add %x, %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @main
// CHECK: stablehlo.sort
// CHECK: stablehlo.sort
// CHECK: chlo.erf
// CHECK: call @twice
// CHECK: stablehlo.composite "my.kept"
func.func @main() {
  %c = stablehlo.constant dense<[3.0, 0.0, 9.0, 1.0]> : tensor<4xf32>
  %x = stablehlo.custom_call @Sharding(%c) {mhlo.sharding = "{replicated}"} : (tensor<4xf32>) -> tensor<4xf32>
  %0:2 = stablehlo.custom_call @mhlo.topk(%x) {mhlo.attributes = {k = 2 : i64}} : (tensor<4xf32>) -> (tensor<2xf32>, tensor<2xi32>)
  check.expect_eq_const %0#1, dense<[2, 0]> : tensor<2xi32>
  %least:2 = stablehlo.custom_call @mhlo.topk(%x) {mhlo.attributes = {k = 2 : i64, largest = false}} : (tensor<4xf32>) -> (tensor<2xf32>, tensor<2xi32>)
  check.expect_eq_const %least#0, dense<[0.0, 1.0]> : tensor<2xf32>
  check.expect_eq_const %least#1, dense<[1, 3]> : tensor<2xi32>

  %iota = stablehlo.iota dim = 0 : tensor<4xi32>
  %worst = stablehlo.constant dense<0x7F800000> : tensor<f32>
  %none = stablehlo.constant dense<-1> : tensor<i32>
  %1:2 = stablehlo.custom_call @ApproxTopK(%x, %iota, %worst, %none) {called_computations = [@smaller], mhlo.backend_config = {reduction_dim = 0 : i64, top_k = 2 : i64}} : (tensor<4xf32>, tensor<4xi32>, tensor<f32>, tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>)
  check.expect_eq_const %1#1, dense<[1, 3]> : tensor<2xi32>

  %2 = stablehlo.custom_call @mhlo.erf(%1#0) : (tensor<2xf32>) -> tensor<2xf32>
  %3 = stablehlo.composite "my.twice" %2 {decomposition = @twice} : (tensor<2xf32>) -> tensor<2xf32>
  %4 = stablehlo.composite "my.kept" %3 {decomposition = @twice} : (tensor<2xf32>) -> tensor<2xf32>
  check.expect_almost_eq_const %4, dense<[0.0, 3.3708032]> : tensor<2xf32>
  return
}
