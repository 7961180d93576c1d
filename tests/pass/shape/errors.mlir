// RUN: tensel opt %s --split-input-file --verify-diagnostics --stablehlo-refine-shapes

func.func @assertion(%x: tensor<3xf32>) {
  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<3xf32>) -> tensor<i32>
  %least = stablehlo.constant dense<4> : tensor<i32>
  %holds = stablehlo.compare GE, %n, %least : (tensor<i32>, tensor<i32>) -> tensor<i1>
  // expected-error @below {{need 4 rows, not 3; {7} stays}}
  stablehlo.custom_call @shape_assertion(%holds, %n, %least) {error_message = "need {1} rows, not {0}; {7} stays", has_side_effect = true} : (tensor<i1>, tensor<i32>, tensor<i32>) -> ()
  return
}

// -----

func.func @negative_size() -> tensor<?xf32> {
  %two = stablehlo.constant dense<2> : tensor<1xi32>
  %shape = stablehlo.negate %two : tensor<1xi32>
  // expected-error @below {{is given the shape [-2], which no tensor can have}}
  %0 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @growing_carry(%go: tensor<i1>) -> tensor<?xf32> {
  %shape = stablehlo.constant dense<2> : tensor<1xi32>
  %x = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
  // expected-error @below {{carries a value from tensor<2xf32> to tensor<4xf32>}}
  %0 = stablehlo.while(%v = %x) : tensor<?xf32>
  cond {
    stablehlo.return %go : tensor<i1>
  } do {
    %1 = stablehlo.concatenate %v, %v, dim = 0 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    stablehlo.return %1 : tensor<?xf32>
  }
  return %0 : tensor<?xf32>
}

// -----

func.func @too_few_operands(%k: tensor<i32>) -> tensor<?xf32> {
  %two = stablehlo.constant dense<2> : tensor<i32>
  // expected-error @below {{chlo.top_k}}
  %0 = stablehlo.custom_call @stablehlo.dynamic_top_k(%two) : (tensor<i32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @misplaced_shapes(%x: tensor<1xi32>) -> tensor<?xf32> {
  // expected-error @below {{must list its last operands}}
  %0 = stablehlo.custom_call @kernel(%x) {indices_of_shape_operands = {first = 0}} : (tensor<1xi32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @own_reducer(%x: tensor<5xf32>, %z: tensor<f32>) -> tensor<?xf32> {
  %one = stablehlo.constant dense<1> : tensor<1xi32>
  %none = stablehlo.constant dense<0> : tensor<1x2xi32>
  // expected-error @below {{needs a function of scalars}}
  %0 = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x, %z, %one, %one, %one, %one, %none) {called_computations = [@own_reducer]} : (tensor<5xf32>, tensor<f32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
