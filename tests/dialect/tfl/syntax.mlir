// RUN: tensel opt %s --split-input-file --verify-diagnostics | tensel opt - --split-input-file | FileCheck %s

// CHECK-LABEL: @forms
// CHECK: tfl.add %arg0, %arg0 {fused_activation_function = "RELU"} : tensor<2xf32>
// CHECK: tfl.mul(%0, %arg1) <{fused_activation_function = "NONE"}> : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
// CHECK: "tfl.mirror_pad"(%1, %arg2) <{mode = #tfl<mirror_pad_attr SYMMETRIC>}>
// CHECK: "tfl.custom"(%2) <{custom_code = "Mine", custom_option = #tfl<const_bytes : "0x01FF">}>
func.func @forms(%x: tensor<2xf32>, %y: tensor<f32>, %amounts: tensor<1x2xi32>) -> tensor<?xf32> {
  %0 = "tfl.add"(%x, %x) {fused_activation_function = "RELU"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %1 = tfl.mul(%0, %y) {fused_activation_function = "NONE"} : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %2 = "tfl.mirror_pad"(%1, %amounts) {mode = #tfl<mirror_pad_attr SYMMETRIC>}
      : (tensor<2xf32>, tensor<1x2xi32>) -> tensor<?xf32>
  %3 = "tfl.custom"(%2) {custom_code = "Mine", custom_option = #tfl<const_bytes : "0x01FF">}
      : (tensor<?xf32>) -> tensor<?xf32>
  return %3 : tensor<?xf32>
}

// -----

func.func @body_drops_a_value(%x: tensor<i1>) {
  // expected-error @+1 {{yielded values}}
  %0 = "tfl.while"(%x) ({
  ^bb0(%a: tensor<i1>):
    "tfl.yield"(%a) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<i1>):
    "tfl.yield"() : () -> ()
  }) : (tensor<i1>) -> tensor<i1>
  return
}

// -----

func.func @stored_too_wide() {
  // expected-error @+1 {{expected integers of 8 bits}}
  %0 = "tfl.pseudo_qconst"() {value = dense<1> : tensor<2xi32>} : () -> tensor<2x!quant.uniform<i8:f32, 1.0>>
  return
}
