// RUN: tensel opt %s --tfl-annotate-devices --tfl-assign-devices 2> %t.warnings | FileCheck %s
// RUN: FileCheck %s --check-prefix=REPORT < %t.warnings
// RUN: tensel opt %s --tfl-annotate-devices=devices=cpu --tfl-assign-devices 2>&1 | FileCheck %s --check-prefix=CPU

// CPU-NOT: GPU

!large = tensor<512x512xf32>
!small = tensor<4x4xf32>

// The small tanh is slower on the GPU, but leaving it for that would cost more.
// CHECK-LABEL: @cheap_ops_between_costly_ones
// CHECK: tfl.dequantize{{.*}}tac.device = "GPU"
// CHECK: tfl.fully_connected{{.*}}tac.device = "GPU", tac.inference_type = "FLOAT", tensel.devices = ["CPU", "GPU"]
// CHECK: tfl.mean{{.*}}tac.device = "GPU"
// CHECK: tfl.tanh{{.*}}tac.device = "GPU"
// CHECK: tfl.mul{{.*}}tac.device = "GPU"
// CHECK: tfl.fully_connected{{.*}}tac.device = "GPU"
func.func @cheap_ops_between_costly_ones(%x: !large) -> !large {
  %halves = "tfl.pseudo_const"() {value = dense<1.0> : tensor<512x512xf16>} : () -> tensor<512x512xf16>
  %w = "tfl.dequantize"(%halves) : (tensor<512x512xf16>) -> !large
  %none = "tfl.no_value"() {value} : () -> none
  %axis = "tfl.pseudo_const"() {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = "tfl.fully_connected"(%x, %w, %none) : (!large, !large, none) -> !large
  %1 = "tfl.mean"(%0, %axis) : (!large, tensor<1xi32>) -> tensor<512xf32>
  %2 = "tfl.tanh"(%1) : (tensor<512xf32>) -> tensor<512xf32>
  %3 = "tfl.mul"(%0, %2) : (!large, tensor<512xf32>) -> !large
  %4 = "tfl.fully_connected"(%3, %w, %none) : (!large, !large, none) -> !large
  return %4 : !large
}

// CHECK-LABEL: @too_small_to_send
// CHECK: tfl.batch_matmul{{.*}}tac.device = "CPU"
func.func @too_small_to_send(%x: !small) -> !small {
  %0 = "tfl.batch_matmul"(%x, %x) : (!small, !small) -> !small
  return %0 : !small
}

// One tanh saves less than its two transfers. Eight of one input share the first.
// CHECK-LABEL: @island
// CHECK: tfl.round{{.*}}tac.device = "CPU", tac.inference_type = "FLOAT", tensel.devices = ["CPU"]
// CHECK: tfl.tanh{{.*}}tac.device = "CPU"
// CHECK-LABEL: @shared_input
// CHECK-COUNT-9: tac.device = "GPU"
func.func @island(%x: !large) -> !large {
  // REPORT: assign.mlir:[[@LINE+1]]:8: warning: 'tfl.round' cannot run on the GPU delegate: it has no kernel there
  %0 = "tfl.round"(%x) : (!large) -> !large
  %1 = "tfl.tanh"(%0) : (!large) -> !large
  return %1 : !large
}

func.func @shared_input(%x: !large) -> !large {
  %0 = "tfl.tanh"(%x) : (!large) -> !large
  %1 = "tfl.sin"(%x) : (!large) -> !large
  %2 = "tfl.cos"(%x) : (!large) -> !large
  %3 = "tfl.exp"(%x) : (!large) -> !large
  %4 = "tfl.log"(%x) : (!large) -> !large
  %5 = "tfl.abs"(%x) : (!large) -> !large
  %6 = "tfl.neg"(%x) : (!large) -> !large
  %7 = "tfl.elu"(%x) : (!large) -> !large
  %8 = "tfl.add_n"(%0, %1, %2, %3, %4, %5, %6, %7) : (!large, !large, !large, !large, !large, !large, !large, !large) -> !large
  return %8 : !large
}

func.func @limits(%deep: tensor<1x2x2x2x2xf32>, %i: tensor<2xi32>, %x: !small, %row: tensor<1x4xf32>, %column: tensor<4x1xf32>,
                  %q: tensor<4x!quant.uniform<i16:f32, 1.0>>) {
  // REPORT: 'tfl.abs' {{.*}} it has a tensor of rank 5; the limit is 4
  %0 = "tfl.abs"(%deep) : (tensor<1x2x2x2x2xf32>) -> tensor<1x2x2x2x2xf32>
  // REPORT: 'tfl.add' {{.*}} it works on i32
  %1 = "tfl.add"(%i, %i) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  // REPORT: 'tfl.softmax' {{.*}} it has a beta other than 1
  %2 = "tfl.softmax"(%x) {beta = 2.0 : f32} : (!small) -> !small
  // REPORT: 'tfl.mul' {{.*}} it broadcasts both its operands
  %3 = "tfl.mul"(%row, %column) : (tensor<1x4xf32>, tensor<4x1xf32>) -> !small
  // REPORT: 'tfl.prelu' {{.*}} it has an operand 1 that is not constant
  %4 = "tfl.prelu"(%x, %row) : (!small, tensor<1x4xf32>) -> !small
  // REPORT: 'tfl.dequantize' {{.*}} it works on i16
  %5 = "tfl.dequantize"(%q) : (tensor<4x!quant.uniform<i16:f32, 1.0>>) -> tensor<4xf32>
  return
}
