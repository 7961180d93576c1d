// RUN: tensel opt %s --pad-to-bounds --split-input-file --verify-diagnostics

func.func @main(%x: tensor<4x2x2xf32>, %n: tensor<i32>) -> tensor<?x2x2xf32> {
  %0 = stablehlo.set_dimension_size %x, %n, dim = 0 : (tensor<4x2x2xf32>, tensor<i32>) -> tensor<?x2x2xf32>
  // expected-error @+1 {{'stablehlo.cholesky' cannot take a size that is only known at run time}}
  %1 = stablehlo.cholesky %0 : tensor<?x2x2xf32>
  return %1 : tensor<?x2x2xf32>
}

// -----
func.func @main(%shape: tensor<1xi32>) -> tensor<?xf32> {
  // expected-error @+1 {{does not follow from the shapes of the inputs and has no bound}}
  %0 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----
func.func @main(%x: tensor<4xf32>, %y: tensor<6xf32>, %n: tensor<i32>) -> tensor<6xf32> {
  %0 = stablehlo.set_dimension_size %x, %n, dim = 0 : (tensor<4xf32>, tensor<i32>) -> tensor<?xf32>
  // expected-error @+1 {{has a size of at most 4 where it needs 6}}
  %1 = stablehlo.add %0, %y : (tensor<?xf32>, tensor<6xf32>) -> tensor<6xf32>
  return %1 : tensor<6xf32>
}
