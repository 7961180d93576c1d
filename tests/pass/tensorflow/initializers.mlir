// RUN: tensel run %s --calls 3 | FileCheck %s
// RUN: tensel run %s --calls 3 --engine reference | FileCheck %s

// The counter starts at 7 + 7 only once, and the table is searched for both of its ends and for keys that it lacks.
// CHECK: result0{{.*}} 35
// CHECK: result1{{.*}} [5, -1, 1, 3, -1, 2, -1]

!i = tensor<i32>
!v = tensor<!tf_type.resource<tensor<i32>>>
!t = tensor<!tf_type.resource>

"tf_saved_model.session_initializer"() {initializers = [@start]} : () -> ()

func.func @start() attributes {tf_saved_model.initializer_type = "init_op"} {
  %seven = "tf.Const"() {value = dense<7> : !i} : () -> !i
  %step = "tf.VarHandleOp"() {shared_name = "step"} : () -> !v
  "tf.AssignVariableOp"(%step, %seven) : (!v, !i) -> ()
  %sum = "tf.AddV2"(%seven, %seven) : (!i, !i) -> !i
  %counter = "tf.VarHandleOp"() {shared_name = "counter"} : () -> !v
  "tf.AssignVariableOp"(%counter, %sum) : (!v, !i) -> ()
  %table = "tf.HashTableV2"() {shared_name = "table", key_dtype = i64, value_dtype = i32} : () -> !t
  %keys = "tf.Const"() {value = dense<[900000000000, 4, -6, 17, -80]> : tensor<5xi64>} : () -> tensor<5xi64>
  %values = "tf.Const"() {value = dense<[1, 2, 3, 4, 5]> : tensor<5xi32>} : () -> tensor<5xi32>
  "tf.LookupTableImportV2"(%table, %keys, %values) : (!t, tensor<5xi64>, tensor<5xi32>) -> ()
  return
}

func.func @main() -> (!i, tensor<7xi32>) {
  %step = "tf.VarHandleOp"() {shared_name = "step"} : () -> !v
  %counter = "tf.VarHandleOp"() {shared_name = "counter"} : () -> !v
  %amount = "tf.ReadVariableOp"(%step) : (!v) -> !i
  "tf.AssignAddVariableOp"(%counter, %amount) : (!v, !i) -> ()
  %count = "tf.ReadVariableOp"(%counter) : (!v) -> !i
  %table = "tf.HashTableV2"() {shared_name = "table", key_dtype = i64, value_dtype = i32} : () -> !t
  %known = stablehlo.constant dense<[-80, -81, 900000000000, -6, 5, 4, 900000000001]> : tensor<7xi64>
  %keys = stablehlo.optimization_barrier %known : tensor<7xi64>
  %absent = "tf.Const"() {value = dense<-1> : !i} : () -> !i
  %found = "tf.LookupTableFindV2"(%table, %keys, %absent) : (!t, tensor<7xi64>, !i) -> tensor<7xi32>
  return %count, %found : !i, tensor<7xi32>
}
