// RUN: tensel run %s --calls 2 | FileCheck %s --check-prefix RESULT
// RUN: tensel opt %s --tf-tpu-merge-variables-with-execute -o %t
// RUN: FileCheck %s --input-file %t
// RUN: tensel run %t --calls 2 | FileCheck %s --check-prefix RESULT

// The program gives (a + b + c, a * b, b + b, c + c). Before it runs, c is set to 100 after it was read.
// The first call leaves a = 6, b = 6 and c = 10; the second reads b = 6 between the program and b's assignment.
// RESULT: result0{{.*}} 22{{$}}
// RESULT: result1{{.*}} 6{{$}}

// CHECK: %[[C:.*]] = "tf.ReadVariableOp"(%arg2)
// CHECK-NOT: ReadVariableOp
// CHECK: %[[OUT:.*]]:3 = "tf_device.launch"
// CHECK-NEXT: "tf.TPUExecuteAndUpdateVariables"(%arg0, %arg1, %[[C]],
// CHECK-SAME: device_var_reads_indices = [0, 1], device_var_updates_indices = [1, -1]
// CHECK-NOT: "tf.AssignVariableOp"(%arg0
// CHECK: "tf.AssignVariableOp"(%arg1, %[[OUT]]#1)
// CHECK: "tf.AssignVariableOp"(%arg2, %[[OUT]]#2)

!i = tensor<i32>
!v = tensor<!tf_type.resource<tensor<i32>>>
!s = tensor<!tf_type.string>
!k = tensor<3x!tf_type.string>

"tf_saved_model.global_tensor"() {is_mutable, sym_name = "a", type = !i, value = dense<2> : !i} : () -> ()
"tf_saved_model.global_tensor"() {is_mutable, sym_name = "b", type = !i, value = dense<3> : !i} : () -> ()
"tf_saved_model.global_tensor"() {is_mutable, sym_name = "c", type = !i, value = dense<5> : !i} : () -> ()

func.func @main(%a: !v {tf_saved_model.bound_input = @a, tf.device = "TPU:0"},
                %b: !v {tf_saved_model.bound_input = @b, tf.device = "TPU:0"},
                %c: !v {tf_saved_model.bound_input = @c, tf.device = "TPU:0"}) -> (!i, !i) {
  %x = "tf.ReadVariableOp"(%a) : (!v) -> !i
  %y = "tf.ReadVariableOp"(%b) : (!v) -> !i
  %z = "tf.ReadVariableOp"(%c) : (!v) -> !i
  func.call @spoil(%a, %c) : (!v, !v) -> ()
  %status, %key = "tf._TPUCompileMlir"() {metadata = "", mlir_module = "!i = tensor<i32> func.func @main(%a: !i, %b: !i, %c: !i) -> (!i, !i, !i, !i) { %0 = \"tf.AddN\"(%a, %b, %c) : (!i, !i, !i) -> !i %1 = \"tf.Mul\"(%a, %b) : (!i, !i) -> !i %2 = \"tf.AddV2\"(%b, %b) : (!i, !i) -> !i %3 = \"tf.AddV2\"(%c, %c) : (!i, !i) -> !i return %0, %1, %2, %3 : !i, !i, !i, !i }"} : () -> (!s, !k)
  "tf.TPUCompileSucceededAssert"(%status) : (!s) -> ()
  %r:4 = "tf_device.launch"() ({
    %out:4 = "tf.TPUExecute"(%x, %y, %z, %key) : (!i, !i, !i, !k) -> (!i, !i, !i, !i)
    tf_device.return %out#0, %out#1, %out#2, %out#3 : !i, !i, !i, !i
  }) {device = "TPU:0"} : () -> (!i, !i, !i, !i)
  %old = "tf.ReadVariableOp"(%b) : (!v) -> !i
  "tf.AssignVariableOp"(%a, %r#1) : (!v, !i) -> ()
  "tf.AssignVariableOp"(%b, %r#2) : (!v, !i) -> ()
  "tf.AssignVariableOp"(%c, %r#3) : (!v, !i) -> ()
  return %r#0, %old : !i, !i
}

func.func private @spoil(%untouched: !v, %written: !v) {
  %hundred = "tf.Const"() {value = dense<100> : !i} : () -> !i
  "tf.AssignVariableOp"(%written, %hundred) : (!v, !i) -> ()
  return
}
