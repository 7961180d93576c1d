// RUN: tensel opt %s --split-input-file --verify-diagnostics --quant-insert-main-function | FileCheck %s

// The inputs' names clash and the outputs' do not. The two signatures share a variable, and one is called @main.
// CHECK: func.func private @main_0(%arg0: tensor<f32>, %arg1: tensor<!tf_type.resource<tensor<f32>>>)
// CHECK: func.func private @second
// CHECK:   call @main_0
// CHECK: func.func @main(
// CHECK-SAME: index_path = ["one_x:0"]
// CHECK-SAME: index_path = ["two_x:0"]
// CHECK-SAME: %arg2: tensor<!tf_type.resource<tensor<f32>>> {tf_saved_model.bound_input = @v})
// CHECK-SAME: inputs = "one_x:0,two_x:0", outputs = "a:0,b:2,b:0"
// CHECK: %[[FIRST:.*]] = "tf.StatefulPartitionedCall"(%arg0, %arg2) {{.*}}f = @main_0
// CHECK: %[[SECOND:.*]]:2 = "tf.StatefulPartitionedCall"(%arg1, %arg2) {{.*}}f = @second
// CHECK: %[[A:.*]] = "tf.Identity"(%[[FIRST]])
// CHECK: %[[GAP:.*]] = "tf.Const"
// CHECK: %[[B:.*]]:3 = "tf.IdentityN"(%[[SECOND]]#1, %[[GAP]], %[[SECOND]]#0)
// CHECK: return %[[A]], %[[B]]#2, %[[B]]#0
!handle = tensor<!tf_type.resource<tensor<f32>>>
"tf_saved_model.global_tensor"() {sym_name = "v", type = tensor<f32>, value = dense<1.0> : tensor<f32>} : () -> ()
func.func @main(%x: tensor<f32>, %v: !handle {tf_saved_model.bound_input = @v}) -> tensor<f32> attributes {
    tf.entry_function = {inputs = "x:0", outputs = "a:0"}, tf_saved_model.exported_names = ["one"]} {
  return %x : tensor<f32>
}
func.func @second(%x: tensor<f32>, %v: !handle {tf_saved_model.bound_input = @v}) -> (tensor<f32>, tensor<f32>)
    attributes {tf.entry_function = {inputs = "x:0", outputs = "b:2,b:0"}, tf_saved_model.exported_names = ["two"]} {
  %y = call @main(%x, %v) : (tensor<f32>, !handle) -> tensor<f32>
  return %y, %x : tensor<f32>, tensor<f32>
}

// -----

// expected-error @below {{has 1 inputs and 0 outputs, but its tf.entry_function names 2 and 0}}
func.func @f(%x: tensor<f32>) attributes {tf.entry_function = {inputs = "x,y"}, tf_saved_model.exported_names = ["f"]} {
  return
}
