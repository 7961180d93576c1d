// RUN: tensel run %s --calls 2 2>&1 | FileCheck %s --check-prefixes PRINT,HOLDS
// RUN: not tensel run %s --calls 3 2>&1 | FileCheck %s --check-prefixes PRINT,FAILS
// RUN: not tensel run %s --calls 3 --engine reference 2>&1 | FileCheck %s --check-prefixes PRINT,FAILS
// RUN: not tensel run %s --entry infinite 2>&1 | FileCheck %s --check-prefix INFINITE
// RUN: tensel convert %s --to stablehlo -o %t.mlir && not grep custom_call %t.mlir

// PRINT: {{^}}call 1 of [0.5 1 ... 4 5]{{$}}
// PRINT-NEXT: {{^}}call 2 of [0.5 1 ... 4 5]{{$}}
// HOLDS-NOT: error

!i = tensor<i32>
!s = tensor<!tf_type.string>
!v = tensor<!tf_type.resource<tensor<i32>>>

"tf_saved_model.global_tensor"() {is_mutable, sym_name = "calls", type = !i, value = dense<0> : !i} : () -> ()

func.func @main(%calls: !v {tf_saved_model.bound_input = @calls}) -> !i {
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %three = "tf.Const"() {value = dense<3> : !i} : () -> !i
  %row = "tf.Const"() {value = dense<[0.5, 1.0, 2.0, 3.0, 4.0, 5.0]> : tensor<6xf32>} : () -> tensor<6xf32>
  "tf.AssignAddVariableOp"(%calls, %one) : (!v, !i) -> ()
  %count = "tf.ReadVariableOp"(%calls) : (!v) -> !i
  %line = "tf.StringFormat"(%count, %row) {template = "call {} of {}", placeholder = "{}", summarize = 2} : (!i, tensor<6xf32>) -> !s
  "tf.PrintV2"(%line) : (!s) -> ()
  %few = "tf.Less"(%count, %three) : (!i, !i) -> tensor<i1>
  %words = "tf.Const"() {value = dense<"too many calls:"> : !s} : () -> !s
  // FAILS: messages.mlir:[[@LINE+1]]:3: error: assertion failed: too many calls: 3
  "tf.Assert"(%few, %words, %count) : (tensor<i1>, !s, !i) -> ()
  return %count : !i
}

// INFINITE: error: assertion failed: the logarithm: the tensor holds NaN or infinity
func.func @infinite() -> tensor<2xf32> {
  %x = "tf.Const"() {value = dense<[1.0, 0.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %y = "tf.Log"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %z = "tf.CheckNumerics"(%y) {message = "the logarithm"} : (tensor<2xf32>) -> tensor<2xf32>
  return %z : tensor<2xf32>
}
