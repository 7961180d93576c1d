// RUN: tensel opt %s --tfl-prepare-composite-funcs-tf -o %t
// RUN: FileCheck %s --input-file %t
// RUN: tensel run %s | FileCheck %s --check-prefix VALUE
// RUN: tensel run %t | FileCheck %s --check-prefix VALUE

// VALUE: result0{{.*}} {{.}}[5, 6], [1, 2]]
func.func @main() -> tensor<2x2xf32> {
  %rows = "tf.Const"() {value = dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]> : tensor<3x2xf32>} : () -> tensor<3x2xf32>
  %ids = "tf.Const"() {value = dense<[2, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %found = call @embed(%rows, %ids) : (tensor<3x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return %found : tensor<2x2xf32>
}

// CHECK-LABEL: private @embed
// CHECK-NEXT: "tfl.embedding_lookup"(%arg1, %arg0)
func.func private @embed(%rows: tensor<3x2xf32>, %ids: tensor<2xi32>) -> tensor<2x2xf32> attributes {tf._implements = "embedding_matmul"} {
  %found = "tf.Gather"(%rows, %ids) : (tensor<3x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return %found : tensor<2x2xf32>
}

// CHECK-LABEL: @unpool
// CHECK-NEXT: custom_code = "MaxUnpooling2D"{{.*}}custom_option = #tfl<const_bytes : "0x02000000040000000300000002000000010000000000
func.func private @unpool(tensor<1x2x2x1xf32>, tensor<1x2x2x1xi32>) -> tensor<1x4x6x1xf32> attributes {
  tf._implements = #tf_type.func<@"addons:MaxUnpooling2D", {padding = "VALID", pool_size = [1, 2], strides = [3, 4]}>}

// The map {"k": 9}: its key, the vector of keys, the map, its types and the root.
// CHECK-LABEL: @own
// CHECK-NEXT: custom_code = "Own"
// CHECK-SAME: "0x6B0000000000000001000000000000001000000000000000080000000000000008000000000000000100000000000000090000000000000007000000000000001000000000000000270
func.func private @own(tensor<2xf32>) -> tensor<2xf32> attributes {tf._implements = #tf_type.func<@Own, {k = 9, tfl_fusable_op = true}>}
