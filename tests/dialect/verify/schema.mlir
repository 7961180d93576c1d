// RUN: tensel opt %s --verify-diagnostics

func.func @operand_count(%x0: tensor<2xf32>) {
  // expected-error @+1 {{has 1 operands; expected 2}}
  %0 = "stablehlo.add"(%x0) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @too_few_operands() {
  // expected-error @+1 {{has 0 operands; expected at least 1}}
  %0 = "stablehlo.concatenate"() {dimension = 0} : () -> tensor<2xf32>
  return
}

func.func @result_count(%x0: tensor<2xf32>) {
  // expected-error @+1 {{has 0 results; expected 1}}
  "stablehlo.abs"(%x0) : (tensor<2xf32>) -> ()
  return
}

func.func @element_class(%x0: tensor<2xf32>) {
  // expected-error @+1 {{expected a ranked tensor of signed integers or unsigned integers}}
  %0 = "stablehlo.popcnt"(%x0) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @odd_width(%x0: tensor<2xi7>) {
  // expected-error @+1 {{has operand 0 of type tensor<2xi7>}}
  %0 = "stablehlo.not"(%x0) : (tensor<2xi7>) -> tensor<2xi7>
  return
}

func.func @unranked(%x0: tensor<*xf32>) {
  // expected-error @+1 {{expected a ranked tensor}}
  %0 = "stablehlo.abs"(%x0) : (tensor<*xf32>) -> tensor<*xf32>
  return
}

func.func @dynamic_result() {
  // expected-error @+1 {{expected a static tensor}}
  %0 = "stablehlo.iota"() {iota_dimension = 0} : () -> tensor<?xf32>
  return
}

func.func @stray_region(%x0: tensor<f32>) {
  // expected-error @+1 {{has 1 regions; expected 0}}
  %0 = "stablehlo.abs"(%x0) ({
    stablehlo.return
  }) : (tensor<f32>) -> tensor<f32>
  return
}

func.func @missing_attribute(%x0: tensor<2xf32>) {
  // expected-error @+1 {{has no 'dimensions'; expected an array<i64>}}
  %0 = "stablehlo.reverse"(%x0) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @mistyped_attribute(%x0: tensor<2xf32>) {
  // expected-error @+1 {{has dimensions = [0]; expected an array<i64>}}
  %0 = "stablehlo.reverse"(%x0) {dimensions = [0]} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @small_integer(%x0: tensor<f32>) {
  // expected-error @+1 {{expected an i32 of at least 1}}
  %0 = "stablehlo.reduce_precision"(%x0) {exponent_bits = 0 : i32, mantissa_bits = 2 : i32}
      : (tensor<f32>) -> tensor<f32>
  return
}

func.func @other_enum(%x0: tensor<f32>, %x1: tensor<f32>) {
  // expected-error @+1 {{expected a #stablehlo.comparison_direction}}
  %0 = "stablehlo.compare"(%x0, %x1) {comparison_direction = #stablehlo<precision HIGH>}
      : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return
}

func.func @other_record(%x0: tensor<f32>, %x1: tensor<f32>) {
  // expected-error @+1 {{expected a #stablehlo.dot}}
  %0 = "stablehlo.dot_general"(%x0, %x1) {dot_dimension_numbers = #stablehlo.gather<index_vector_dim = 0>}
      : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return
}
