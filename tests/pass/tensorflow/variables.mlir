// RUN: tensel run %s | FileCheck %s --check-prefix FIRST
// RUN: tensel run %s --calls 3 | FileCheck %s --check-prefix THIRD
// RUN: tensel run %s --calls 3 --engine reference | FileCheck %s --check-prefix THIRD
// RUN: tensel opt %s --tf-device-decompose-resource-ops --tf-resource-op-lifting -o %t.lifted
// RUN: FileCheck %s --input-file %t.lifted --check-prefix LIFTED
// RUN: tensel run %t.lifted --calls 3 | FileCheck %s --check-prefix THIRD
// RUN: tensel opt %t.lifted --tf-saved-model-freeze-global-tensors --tf-saved-model-lower-globals-to-mlprogram -o %t.lowered
// RUN: FileCheck %s --input-file %t.lowered --check-prefix LOWERED --implicit-check-not VariableOp
// RUN: tensel run %t.lowered --calls 3 | FileCheck %s --check-prefix THIRD

// Each call counts itself, and adds the step to the total that many times; from the second on it also doubles it.
// FIRST: result0{{.*}} 10
// THIRD: result0{{.*}} 180

// LIFTED-LABEL: @main
// LIFTED-COUNT-3: tf.ReadVariableOp
// LIFTED-NEXT: tf_device.cluster
// LIFTED-NOT: VariableOp
// LIFTED: tf_device.return
// LIFTED-COUNT-2: tf.AssignVariableOp
// LIFTED-NOT: VariableOp

// LOWERED: ml_program.global private mutable @global_ml_calls
// LOWERED-NEXT: ml_program.global private mutable @global_ml_total
// LOWERED-NEXT: func.func @main()
// LOWERED: ml_program.global_store @global_ml_total

!i = tensor<i32>
!b = tensor<i1>
!v = tensor<!tf_type.resource<tensor<i32>>>

"tf_saved_model.global_tensor"() {is_mutable, sym_name = "calls", type = !i, value = dense<0> : !i} : () -> ()
"tf_saved_model.global_tensor"() {is_mutable, sym_name = "total", type = !i, value = dense<0> : !i} : () -> ()
"tf_saved_model.global_tensor"() {is_mutable, sym_name = "step", type = !i, value = dense<10> : !i} : () -> ()

func.func @main(%calls: !v {tf_saved_model.bound_input = @calls}, %total: !v {tf_saved_model.bound_input = @total},
                %step: !v {tf_saved_model.bound_input = @step}) -> !i {
  %result = "tf_device.cluster"() ({
    %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
    "tf.AssignAddVariableOp"(%calls, %one) : (!v, !i) -> ()
    %loop:4 = "tf.While"(%one, %calls, %total, %step) {cond = @more, body = @add, is_stateless = false}
        : (!i, !v, !v, !v) -> (!i, !v, !v, !v)
    %count = "tf.ReadVariableOp"(%loop#1) : (!v) -> !i
    %later = "tf.Greater"(%count, %one) : (!i, !i) -> !b
    %same = "tf.VarHandleOp"() {shared_name = "total", container = ""} : () -> !v
    %read = "tf.If"(%later, %total, %same) {then_branch = @double, else_branch = @keep, is_stateless = false}
        : (!b, !v, !v) -> !i
    tf_device.return %read : !i
  }) : () -> !i
  return %result : !i
}

func.func private @more(%i: !i, %calls: !v, %total: !v, %step: !v) -> !b {
  %limit = "tf.ReadVariableOp"(%calls) : (!v) -> !i
  %more = "tf.LessEqual"(%i, %limit) : (!i, !i) -> !b
  return %more : !b
}

func.func private @add(%i: !i, %calls: !v, %total: !v, %step: !v) -> (!i, !v, !v, !v) {
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %amount = "tf.ReadVariableOp"(%step) : (!v) -> !i
  %alias = "tf.Identity"(%total) : (!v) -> !v
  "tf.AssignAddVariableOp"(%alias, %amount) : (!v, !i) -> ()
  %next = "tf.AddV2"(%i, %one) : (!i, !i) -> !i
  return %next, %calls, %alias, %step : !i, !v, !v, !v
}

// Both handles lead to one variable.
func.func private @double(%written: !v, %read: !v) -> !i {
  %before = "tf.ReadVariableOp"(%read) : (!v) -> !i
  "tf.AssignAddVariableOp"(%written, %before) : (!v, !i) -> ()
  %after = "tf.ReadVariableOp"(%read) : (!v) -> !i
  return %after : !i
}

func.func private @keep(%written: !v, %read: !v) -> !i {
  %value = "tf.ReadVariableOp"(%read) : (!v) -> !i
  return %value : !i
}
