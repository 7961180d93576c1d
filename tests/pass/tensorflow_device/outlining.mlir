// RUN: tensel run %s | FileCheck %s --check-prefix RESULT
// RUN: tensel opt %s --tf-device-cluster-outlining --tf-device-launch-outlining=globally-unique-func-names=false -o %t
// RUN: FileCheck %s --input-file %t
// RUN: tensel run %t | FileCheck %s --check-prefix RESULT
// RUN: tensel opt %t --tf-device-to-calls -o %t.calls
// RUN: FileCheck %s --input-file %t.calls --check-prefix CALLS --implicit-check-not _func\"
// RUN: tensel run %t.calls | FileCheck %s --check-prefix RESULT
// RUN: tensel opt %s --tf-device-launch-outlining | FileCheck %s --check-prefix UNIQUE

// RESULT: result0{{.*}} 20{{$}}
// RESULT: result1{{.*}} -3{{$}}
// CALLS: tf.StatefulPartitionedCall{{.*}}@dense
// UNIQUE: func = @_{{[0-9a-f]+}}_func

// CHECK: %[[THREE:.*]] = "tf.Const"
// CHECK: %[[SEVEN:.*]] = "tf.Const"
// CHECK: "tf_device.cluster_func"(%[[SEVEN]], %[[THREE]]) {{.*}}func = @dense{{.*}}note = "kept"
// CHECK: "tf_device.launch_func"(%[[THREE]]) {{.*}}device = "CPU:1", func = @_func
// CHECK: func.func private @dense(%arg0: tensor<i32>, %arg1: tensor<i32>)
// CHECK: "tf_device.launch_func"

!i = tensor<i32>

func.func @main() -> (!i, !i) {
  %three = "tf.Const"() {value = dense<3> : !i} : () -> !i
  %seven = "tf.Const"() {value = dense<7> : !i} : () -> !i
  %r:2 = "tf_device.parallel_execute"() ({
    %cluster = "tf_device.cluster"() ({
      %four = "tf.Sub"(%seven, %three) : (!i, !i) -> !i
      %square = "tf_device.launch"() ({
        %product = "tf.Mul"(%four, %four) : (!i, !i) -> !i
        tf_device.return %product : !i
      }) {device = "CPU:0"} : () -> !i
      %sum = "tf.AddV2"(%square, %four) : (!i, !i) -> !i
      tf_device.return %sum : !i
    }) {_cluster_outlined_function_name = "dense", note = "kept"} : () -> !i
    tf_device.return %cluster : !i
  }, {
    %launch = "tf_device.launch"() ({
      %negated = "tf.Neg"(%three) : (!i) -> !i
      tf_device.return %negated : !i
    }) {device = "CPU:1"} : () -> !i
    tf_device.return %launch : !i
  }) : () -> (!i, !i)
  return %r#0, %r#1 : !i, !i
}
