// RUN: tensel opt %s --allow-unregistered-dialect --legalize-custom-calls | FileCheck %s

// CHECK-LABEL: @main
// CHECK-NEXT: return %arg0
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "sdy.sharding_constraint"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  "sdy.sharding_group"(%0) {group_id = 0 : i64} : (tensor<2xf32>) -> ()
  %1 = stablehlo.custom_call @annotate_device_placement(%0) {has_side_effect = true} : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}
