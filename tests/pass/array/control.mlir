// RUN: tensel opt %s --legalize-arrays | FileCheck %s
// RUN: tensel opt %s --legalize-arrays | tensel run - --engine reference
// RUN: tensel opt %s --legalize-arrays | tensel run - --no-fold

func.func private @below(%i: tensor<*xi32>, %x: tensor<*xf32>, %shape: tensor<*xi32>) -> tensor<*xi1> {
  %three = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Less"(%i, %three) : (tensor<*xi32>, tensor<i32>) -> tensor<*xi1>
  return %0 : tensor<*xi1>
}

// Adds ones on the first trip and doubles on the others.
func.func private @step(%i: tensor<*xi32>, %x: tensor<*xf32>, %shape: tensor<*xi32>)
    -> (tensor<*xi32>, tensor<*xf32>, tensor<*xi32>) {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %next = "tf.AddV2"(%i, %one) : (tensor<*xi32>, tensor<i32>) -> tensor<*xi32>
  %y = "tf.Case"(%i, %x, %shape) {branches = [@add_ones, @double], is_stateless = true}
      : (tensor<*xi32>, tensor<*xf32>, tensor<*xi32>) -> tensor<*xf32>
  %same = "tf.Identity"(%shape) : (tensor<*xi32>) -> tensor<*xi32>
  return %next, %y, %same : tensor<*xi32>, tensor<*xf32>, tensor<*xi32>
}

func.func private @add_ones(%x: tensor<*xf32>, %shape: tensor<*xi32>) -> tensor<*xf32> {
  %one = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %ones = "tf.Fill"(%shape, %one) : (tensor<*xi32>, tensor<f32>) -> tensor<*xf32>
  %0 = "tf.AddV2"(%x, %ones) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

func.func private @double(%x: tensor<*xf32>, %shape: tensor<*xi32>) -> tensor<*xf32> {
  %0 = "tf.AddV2"(%x, %x) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK-NOT: private
// CHECK-LABEL: func.func @main
func.func @main() {
  // The shape is handed on unchanged, so it stays a constant and is not carried.
  // CHECK: %{{.*}}:2 = stablehlo.while({{.*}}) : tensor<i32>, tensor<2xf32>
  // CHECK: stablehlo.case
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %x = "tf.Const"() {value = dense<[1.0, -2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %shape = "tf.Shape"(%x) : (tensor<2xf32>) -> tensor<?xi32>
  %loop:3 = "tf.While"(%zero, %x, %shape) {cond = @below, body = @step, is_stateless = true}
      : (tensor<i32>, tensor<2xf32>, tensor<?xi32>) -> (tensor<i32>, tensor<2xf32>, tensor<?xi32>)
  check.expect_eq_const %loop#1, dense<[8.0, -4.0]> : tensor<2xf32>

  // Branches may differ in one size, which the mean then respects.
  // CHECK: stablehlo.if
  %nought = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %flag = "tf.Cast"(%loop#0) : (tensor<i32>) -> tensor<i1>
  %places = "tf.IfRegion"(%flag) ({
    %0 = "tf.Less"(%loop#1, %nought) : (tensor<2xf32>, tensor<f32>) -> tensor<2xi1>
    %1 = "tf.Where"(%0) : (tensor<2xi1>) -> tensor<?x1xi64>
    "tf.Yield"(%1) : (tensor<?x1xi64>) -> ()
  }, {
    %0 = "tf.Const"() {value = dense<0> : tensor<3x1xi64>} : () -> tensor<3x1xi64>
    "tf.Yield"(%0) : (tensor<3x1xi64>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<?x1xi64>
  %chosen = "tf.GatherNd"(%loop#1, %places) : (tensor<2xf32>, tensor<?x1xi64>) -> tensor<?xf32>
  %mean = "tf.Mean"(%chosen, %zero) : (tensor<?xf32>, tensor<i32>) -> tensor<f32>
  check.expect_eq_const %mean, dense<-4.0> : tensor<f32>
  return
}
