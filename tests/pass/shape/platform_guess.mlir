// RUN: tensel run %s 2>&1 | FileCheck %s --check-prefix=GUESS
// RUN: tensel run %s --platform-index 1 2>&1 | FileCheck %s --check-prefix=CHOSEN
// RUN: tensel run %s --entry same 2>&1 | FileCheck %s --check-prefix=CHOSEN
// RUN: not tensel run %s --entry single --platform-index 1 2>&1 | FileCheck %s --check-prefix=NONE

// GUESS: warning: taking platform 0 for the CPU, though it may be platform 1
// GUESS: result0{{.*}} 10
// CHOSEN-NOT: warning
// CHOSEN: result0{{.*}} 20
// NONE: error: {{.*}} has no platform 1 to choose

func.func @main(%platform: tensor<i32> {jax.global_constant = "_platform_index"}) -> tensor<f32> {
  %0 = "stablehlo.case"(%platform) ({
    %c = stablehlo.constant dense<10.0> : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }, {
    %c = stablehlo.constant dense<20.0> : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) : (tensor<i32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// Both platforms have the same rule.
func.func @same(%platform: tensor<i32> {jax.global_constant = "_platform_index"}) -> tensor<f32> {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %rule = "stablehlo.case"(%platform) ({
    stablehlo.return %one : tensor<i32>
  }, {
    stablehlo.return %one : tensor<i32>
  }) : (tensor<i32>) -> tensor<i32>
  %0 = func.call @main(%rule) : (tensor<i32>) -> tensor<f32>
  return %0 : tensor<f32>
}

func.func @single() {
  return
}
