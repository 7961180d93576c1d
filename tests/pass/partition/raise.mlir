// RUN: tensel opt %s --tfl-raise-target-subgraphs -o %t.mlir && FileCheck %s < %t.mlir
// RUN: tensel opt %t.mlir --tfl-raise-target-subgraphs | diff - %t.mlir
// RUN: tensel run %t.mlir
// RUN: tensel opt %s --tfl-raise-target-subgraphs="skip-raise-cpu-ops ignore-inference-type" | FileCheck %s --check-prefix=LOOSE

!t = tensor<f32>

// The second GPU op joins the first; the third waits for the CPU, which waits for the first.
// CHECK-LABEL: @diamond
// CHECK: %[[A:.*]]:2 = call @func_0_GPU_FLOAT(%arg0) {tac.device = "GPU", tac.inference_type = "FLOAT", tac.interface_name = "func_0"}
// CHECK: %[[B:.*]] = call @func_3_CPU_FLOAT(%[[A]]#0)
// CHECK: %[[TWO:.*]] = "tfl.pseudo_const"
// CHECK: %[[C:.*]] = call @func_1_GPU_FLOAT(%[[B]], %[[A]]#1, %[[TWO]])
// CHECK: call @func_2_GPU_HYBRID(%[[C]])
// LOOSE-LABEL: @diamond
// LOOSE: call @func_0_GPU_FLOAT
// LOOSE-NEXT: tfl.square
// LOOSE: call @func_1_GPU_FLOAT
// LOOSE-NEXT: return
func.func private @diamond(%x: !t) -> !t {
  %0 = "tfl.neg"(%x) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (!t) -> !t
  %1 = "tfl.square"(%0) {tac.device = "CPU", tac.inference_type = "FLOAT"} : (!t) -> !t
  %2 = "tfl.abs"(%x) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (!t) -> !t
  %3 = "tfl.add"(%1, %2) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (!t, !t) -> !t
  %two = "tfl.pseudo_const"() {value = dense<2.0> : !t} : () -> !t
  %4 = "tfl.mul"(%3, %two) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (!t, !t) -> !t
  %5 = "tfl.neg"(%4) {tac.device = "GPU", tac.inference_type = "HYBRID"} : (!t) -> !t
  return %5 : !t
}

// An op without a device parts a run, and the second read stays after the write.
// CHECK-LABEL: @effects
// CHECK: tfl.assign_variable
// CHECK: call @func_4_GPU_FLOAT
// CHECK: tfl.square
// CHECK: tfl.assign_variable
// CHECK: call @func_5_GPU_FLOAT
func.func private @effects(%x: !t) -> !t {
  %v = "tfl.var_handle"() {shared_name = "v"} : () -> tensor<!tf_type.resource>
  "tfl.assign_variable"(%v, %x) : (tensor<!tf_type.resource>, !t) -> ()
  %0 = "tfl.read_variable"(%v) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (tensor<!tf_type.resource>) -> !t
  %1 = "tfl.square"(%0) : (!t) -> !t
  "tfl.assign_variable"(%v, %1) : (tensor<!tf_type.resource>, !t) -> ()
  %2 = "tfl.read_variable"(%v) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (tensor<!tf_type.resource>) -> !t
  return %2 : !t
}

func.func private @loop(%x: !t, %limit: !t) -> !t {
  %0 = "tfl.while"(%x) ({
  ^bb0(%a: !t):
    %1 = "tfl.less"(%a, %limit) {tac.device = "CPU", tac.inference_type = "FLOAT"} : (!t, !t) -> tensor<i1>
    "tfl.yield"(%1) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: !t):
    %1 = "tfl.mul"(%a, %x) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (!t, !t) -> !t
    "tfl.yield"(%1) : (!t) -> ()
  }) {tac.device = "CPU", tac.inference_type = "FLOAT"} : (!t) -> !t
  return %0 : !t
}

func.func @main() {
  %three = stablehlo.constant dense<3.0> : !t
  %ten = stablehlo.constant dense<10.0> : !t
  %0 = call @diamond(%three) : (!t) -> !t
  check.expect_eq_const %0, dense<-24.0> : !t
  %1 = call @effects(%three) : (!t) -> !t
  check.expect_eq_const %1, dense<9.0> : !t
  %2 = call @loop(%three, %ten) : (!t, !t) -> !t
  check.expect_eq_const %2, dense<27.0> : !t
  return
}

// CHECK-LABEL: func.func private @func_6_CPU_FLOAT
// CHECK: tfl.while
// CHECK: tfl.less
// CHECK: call @func_7_GPU_FLOAT
