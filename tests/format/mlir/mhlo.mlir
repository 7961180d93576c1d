// RUN: tensel opt %s | tensel opt - | FileCheck %s --implicit-check-not=stablehlo
// RUN: tensel opt %s --hlo-legalize-to-stablehlo | FileCheck %s --check-prefix=STABLE --implicit-check-not=mhlo
// RUN: tensel convert %s --to stablehlo -o %t.mlir
// RUN: FileCheck %s --check-prefix=STABLE --implicit-check-not=mhlo < %t.mlir

// CHECK: "mhlo.dot_general"(%arg0, %arg0) <{dot_dimension_numbers = #mhlo.dot<{{.*}}precision_config = [#mhlo<precision HIGH>,
// CHECK: "mhlo.reverse"({{.*}}) <{dimensions = dense<1> : tensor<1xi64>}>
// CHECK: mhlo.reduce({{.*}}) applies mhlo.add
// STABLE: stablehlo.dot_general %arg0, %arg0, contracting_dims = [1] x [0]
// STABLE: stablehlo.reduce({{.*}}) applies stablehlo.add
func.func @main(%x: tensor<2x2xf32>) -> tensor<2xf32> {
  %0 = "mhlo.dot_general"(%x, %x) {
    dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>,
    precision_config = [#mhlo<precision HIGH>, #mhlo<precision HIGH>]
  } : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = "mhlo.reverse"(%0) {dimensions = dense<1> : tensor<1xi64>} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %zero = mhlo.constant dense<0.0> : tensor<f32>
  %2 = mhlo.reduce(%1 init: %zero) applies mhlo.add across dimensions = [0] : (tensor<2x2xf32>, tensor<f32>) -> tensor<2xf32>
  return %2 : tensor<2xf32>
}
