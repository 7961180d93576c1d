// RUN: tensel run %s | FileCheck %s --check-prefix=FIRST
// RUN: tensel run %s --calls 3 | FileCheck %s --check-prefix=THIRD
// RUN: tensel run %s --calls 3 --engine reference | FileCheck %s --check-prefix=THIRD

// Each call counts the keys 5 and the largest one up, and removes 9. The initializer runs once.
// FIRST: [20, -1, 90, -1]
// FIRST: result1{{.*}} 3
// THIRD: [22, 1, -1, -1]
// THIRD: result1{{.*}} 3
!table = tensor<!tf_type.resource>
"tf_saved_model.session_initializer"() {initializers = [@fill]} : () -> ()

func.func @fill() attributes {tf_saved_model.initializer_type = "restore_op"} {
  %table = "tf.MutableHashTableV2"() {shared_name = "t", key_dtype = i64, value_dtype = i32} : () -> !table
  %keys = "tf.Const"() {value = dense<[9, -3, 5]> : tensor<3xi64>} : () -> tensor<3xi64>
  %values = "tf.Const"() {value = dense<[90, 10, 20]> : tensor<3xi32>} : () -> tensor<3xi32>
  "tf.LookupTableImportV2"(%table, %keys, %values) : (!table, tensor<3xi64>, tensor<3xi32>) -> ()
  return
}

func.func @main() -> (tensor<4xi32>, tensor<i64>) {
  %table = "tf.MutableHashTableV2"() {shared_name = "t", key_dtype = i64, value_dtype = i32} : () -> !table
  %keys = "tf.Const"() {value = dense<[5, 9223372036854775807, 9, 0]> : tensor<4xi64>} : () -> tensor<4xi64>
  %missing = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %found = "tf.LookupTableFindV2"(%table, %keys, %missing) : (!table, tensor<4xi64>, tensor<i32>) -> tensor<4xi32>
  %more = "tf.Sub"(%found, %missing) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  "tf.LookupTableInsertV2"(%table, %keys, %more) : (!table, tensor<4xi64>, tensor<4xi32>) -> ()
  %gone = "tf.Const"() {value = dense<[0, 9, 77]> : tensor<3xi64>} : () -> tensor<3xi64>
  "tf.LookupTableRemoveV2"(%table, %gone) : (!table, tensor<3xi64>) -> ()
  %size = "tf.LookupTableSizeV2"(%table) : (!table) -> tensor<i64>
  return %found, %size : tensor<4xi32>, tensor<i64>
}
