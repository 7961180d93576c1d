// RUN: tensel run %s --engine reference

// The second platform is the CPU: its rule is the one that calls no other vendor's library.
func.func @main(%platform: tensor<i32> {jax.global_constant = "_platform_index"}) {
  %rule = "stablehlo.case"(%platform) ({
    %c = stablehlo.constant dense<1> : tensor<i32>
    stablehlo.return %c : tensor<i32>
  }, {
    %c = stablehlo.constant dense<0> : tensor<i32>
    stablehlo.return %c : tensor<i32>
  }) : (tensor<i32>) -> tensor<i32>
  %0 = "stablehlo.case"(%rule) ({
    stablehlo.return %platform : tensor<i32>
  }, {
    %1 = stablehlo.custom_call @cusolver_getrf_ffi() : () -> tensor<i32>
    stablehlo.return %1 : tensor<i32>
  }) : (tensor<i32>) -> tensor<i32>
  check.expect_eq_const %0, dense<1> : tensor<i32>
  return
}
