// RUN: tensel opt %s --split-input-file --allow-unregistered-dialect --mlir-print-op-generic | FileCheck %s

// Inherent attributes go between <{ and }>, and records spell out what the custom form abbreviates.
// CHECK: "func.func"() <{function_type = (tensor<2x3xf32>) -> (), sym_name = "f"}> ({
// CHECK-NEXT: ^bb0(%arg0: tensor<2x3xf32>):
// CHECK-NEXT: %0 = "stablehlo.dot_general"(%arg0, %arg0) <{dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1]>, precision_config = [#stablehlo<precision HIGH>, #stablehlo<precision DEFAULT>]}> {my.tag = 1 : i64} :
func.func @f(%x: tensor<2x3xf32>) {
  %y = stablehlo.dot_general %x, %x, contracting_dims = [1] x [1], precision = [HIGH, DEFAULT] {my.tag = 1} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x2xf32>
  return
}

// -----

// CHECK: "my.function"() <{kind = #my.kind<"a>b", (i32) -> i32>}> ({
// CHECK-NEXT: ^bb0(%arg0: !my.handle<tensor<2xf32>>):
// CHECK-NEXT: "my.branch"(%arg0)[^bb2, ^bb1]
// CHECK-NEXT: ^bb1:  // 2 preds: ^bb0, ^bb2
// CHECK-NEXT: "my.end"() : () -> ()
// CHECK-NEXT: ^bb2:  // pred: ^bb0
// CHECK-NEXT: %0:2 = "arith.other"() {flags = #arith.fastmath<none>}
// CHECK: }, {
// CHECK-NEXT: }) : () -> ()
!pair = tensor<2xf32>
"my.function"() <{kind = #my.kind<"a>b", (i32) -> i32>}> ({
^entry(%handle: !my.handle<!pair>):
  "my.branch"(%handle)[^later, ^exit] : (!my.handle<tensor<2xf32>>) -> ()
^exit:
  "my.end"() : () -> ()
^later:
  %first, %second = "arith.other"() {flags = #arith.fastmath<none>} : () -> (memref<?xf32>, index)
  "my.jump"()[^exit] : () -> ()
}, {}) : () -> ()

// -----

// A graph region may use a value before its definition.
// CHECK: %0 = "my.node"(%1) : (i32) -> i32
// CHECK-NEXT: %1 = "my.node"(%0) : (i32) -> i32
"my.graph"() ({
  %a = "my.node"(%b) : (i32) -> i32
  %b = "my.node"(%a) : (i32) -> i32
}) : () -> ()
