// RUN: tensel opt %s --verify-diagnostics

func.func @config(%x0: tensor<f32>) {
  // expected-error @+1 {{expects a string as 'backend_config'}}
  %0 = "stablehlo.custom_call"(%x0) {call_target_name = "work", backend_config = {size = 1}}
      : (tensor<f32>) -> tensor<f32>
  return
}

func.func @layout(%x0: tensor<2x2xf32>) {
  // expected-error @+1 {{names dimension 1 twice in a layout}}
  %0 = "stablehlo.custom_call"(%x0) {call_target_name = "work", operand_layouts = [dense<[1, 1]> : tensor<2xindex>],
      result_layouts = [dense<[1, 1]> : tensor<2xindex>]} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

func.func @alias(%x0: tensor<f32>) {
  %0:2 = "stablehlo.custom_call"(%x0) {call_target_name = "work",
      output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [1], operand_index = 0,
      operand_tuple_indices = []>]} : (tensor<f32>) -> (tensor<i32>, tensor<f32>)
  return
}

func.func @alias_type(%x0: tensor<f32>) {
  // expected-error @+1 {{aliases a tensor<f32> with a tensor<i32>}}
  %0:2 = "stablehlo.custom_call"(%x0) {call_target_name = "work",
      output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [1], operand_index = 0,
      operand_tuple_indices = []>]} : (tensor<f32>) -> (tensor<f32>, tensor<i32>)
  return
}

func.func @alias_path(%x0: tensor<f32>) {
  // expected-error @+1 {{aliases result [1], which does not exist}}
  %0 = "stablehlo.custom_call"(%x0) {call_target_name = "work",
      output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [1], operand_index = 0,
      operand_tuple_indices = []>]} : (tensor<f32>) -> tensor<f32>
  return
}

func.func @loose_buffer() {
  // expected-error @+1 {{returns a buffer that aliases no operand}}
  %0 = "stablehlo.custom_call"() {call_target_name = "work"} : () -> memref<2xf32>
  return
}

func.func @pin(%x0: tensor<3xf32>) {
  // expected-error @+1 {{expected a memref of its tensor's shape}}
  %0 = "stablehlo.custom_call"(%x0) {call_target_name = "Pin"} : (tensor<3xf32>) -> memref<2xf32>
  return
}

func.func @composite_name(%x0: tensor<f32>) {
  // expected-error @+1 {{expected one like}}
  %0 = "stablehlo.composite"(%x0) {name = "plain", decomposition = @config} : (tensor<f32>) -> tensor<f32>
  return
}

func.func @check(%x0: tensor<2xi8>) {
  // expected-error @+1 {{compares a tensor<2xi8> with a tensor<3xi8>}}
  "check.expect_eq_const"(%x0) {value = dense<1> : tensor<3xi8>} : (tensor<2xi8>) -> ()
  return
}
