// RUN: tensel run %s | FileCheck %s

// Two of three rows are in use. They hold no element, so only the shape can say how many there are.
// CHECK: result0: tensor<2x0xi32>
!any = tensor<*xi32>
func.func @main() -> !any {
  %known = stablehlo.constant dense<[2, 0]> : tensor<2xi32>
  %hidden = stablehlo.optimization_barrier %known : tensor<2xi32>
  %origin = arith.constant dense<0> : tensor<2xi32>
  %count = stablehlo.slice %hidden [0:1] : (tensor<2xi32>) -> tensor<1xi32>
  %none = arith.constant dense<0> : tensor<1xi32>
  %sizes = stablehlo.concatenate %count, %none, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %all = arith.constant dense<> : tensor<3x0xi32>
  %rows = "tf.Slice"(%all, %origin, %sizes) : (tensor<3x0xi32>, tensor<2xi32>, tensor<2xi32>) -> !any
  %shape = "tf.Shape"(%rows) : (!any) -> !any
  %same = "tf.Reshape"(%rows, %shape) : (!any, !any) -> !any
  return %same : !any
}
