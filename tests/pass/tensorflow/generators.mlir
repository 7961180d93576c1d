// RUN: tensel run %s --calls 2 | FileCheck %s

// The second call sees the counter 256 further for each number, with the carry in its high word. The key stays.
// CHECK: result0{{.*}} [767, 6, 9]
"tf_saved_model.global_tensor"() {is_mutable, sym_name = "state", type = tensor<3xi64>, value = dense<[-1, 5, 9]> : tensor<3xi64>} : () -> ()
!handle = tensor<!tf_type.resource<tensor<3xi64>>>
func.func @main(%state: !handle {tf_saved_model.bound_input = @state}) -> tensor<3xi64> {
  %philox = arith.constant dense<1> : tensor<i32>
  %count = arith.constant dense<3> : tensor<ui64>
  %before = "tf.RngReadAndSkip"(%state, %philox, %count) : (!handle, tensor<i32>, tensor<ui64>) -> tensor<3xi64>
  return %before : tensor<3xi64>
}
