// RUN: tensel opt %s --legalize-custom-calls | FileCheck %s

sdy.mesh @mesh = <["rows"=2]>

// CHECK-LABEL: @main
// CHECK-NEXT: return %arg0
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = sdy.sharding_constraint %x <@mesh, [{"rows"}]> : tensor<2xf32>
  %1 = sdy.reshard %0 <@mesh, [{}]> : tensor<2xf32>
  %2 = stablehlo.custom_call @annotate_device_placement(%1) {has_side_effect = true} : (tensor<2xf32>) -> tensor<2xf32>
  return %2 : tensor<2xf32>
}
