// The steps of the pipeline that no other file runs alone. The results are the same before and after.
// RUN: tensel run %s --calls 2 | FileCheck %s
// RUN: tensel opt %s --tf-simplify -o %t.1
// RUN: FileCheck %s --input-file %t.1 --check-prefix SIMPLE --implicit-check-not tf.Identity
// RUN: tensel opt %t.1 --tf-tensor-array-ops-decomposition -o %t.2
// RUN: FileCheck %s --input-file %t.2 --check-prefix LISTS --implicit-check-not TensorArray
// RUN: tensel opt %t.2 --tf-saved-model-lift-variables -o %t.3
// RUN: FileCheck %s --input-file %t.3 --check-prefix BOUND
// RUN: tensel opt %t.3 --tf-saved-model-merge-initializers -o %t.4
// RUN: FileCheck %s --input-file %t.4 --check-prefix MERGED --implicit-check-not session_initializer
// RUN: tensel opt %t.4 --tf-resource-op-lifting-for-main-function -o %t.5
// RUN: FileCheck %s --input-file %t.5 --check-prefix LIFTED
// RUN: tensel run %t.5 --calls 2 | FileCheck %s

// The total starts at 3, and each call doubles it.
// CHECK: result0{{.*}} 12

// SIMPLE: tf.TensorArrayReadV3
// LISTS: tf.TensorListReserve
// LISTS: tf.TensorListSetItem
// LISTS: tf.TensorListGetItem
// BOUND: tf_saved_model.global_tensor{{.*}}"total"
// MERGED: @main
// LIFTED: tf.ReadVariableOp
// LIFTED: tf.IfRegion
// LIFTED-NOT: VariableOp
// LIFTED: tf.Yield
// LIFTED-NOT: VariableOp
// LIFTED: tf.Yield
// LIFTED: tf.AssignVariableOp

!i = tensor<i32>
!f = tensor<f32>
!v = tensor<!tf_type.resource<tensor<i32>>>
!h = tensor<2x!tf_type.resource>

"tf_saved_model.session_initializer"() {initializers = [@start]} : () -> ()

func.func @start() attributes {tf_saved_model.initializer_type = "init_op"} {
  %three = "tf.Const"() {value = dense<3> : !i} : () -> !i
  %total = "tf.VarHandleOp"() {shared_name = "total"} : () -> !v
  "tf.AssignVariableOp"(%total, %three) : (!v, !i) -> ()
  return
}

func.func @main() -> !i {
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %two = "tf.Const"() {value = dense<2> : !i} : () -> !i
  %total = "tf.VarHandleOp"() {shared_name = "total"} : () -> !v
  %old = "tf.ReadVariableOp"(%total) : (!v) -> !i
  %same = "tf.Identity"(%old) : (!i) -> !i
  %array, %empty = "tf.TensorArrayV3"(%two) {dtype = i32, element_shape = #tf_type.shape<>} : (!i) -> (!h, !f)
  %written = "tf.TensorArrayWriteV3"(%array, %one, %same, %empty) : (!h, !i, !i, !f) -> !f
  %item = "tf.TensorArrayReadV3"(%array, %one, %written) : (!h, !i, !f) -> !i
  %large = "tf.Greater"(%item, %two) : (!i, !i) -> tensor<i1>
  "tf.IfRegion"(%large) ({
    %twice = "tf.Mul"(%item, %two) : (!i, !i) -> !i
    "tf.AssignVariableOp"(%total, %twice) : (!v, !i) -> ()
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : (tensor<i1>) -> ()
  %new = "tf.ReadVariableOp"(%total) : (!v) -> !i
  return %new : !i
}
