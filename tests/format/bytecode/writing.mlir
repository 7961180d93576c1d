// What is written reads back as it was, in the oldest version that holds it or in the one asked for.
// RUN: tensel opt %S/Inputs/basic.mlir --mlir-print-op-generic > %t.basic
// RUN: tensel convert %S/Inputs/basic.mlir -o %t.mlirbc
// RUN: grep -aq StableHLO_v1.0.0 %t.mlirbc
// RUN: tensel opt %t.mlirbc --mlir-print-op-generic | diff - %t.basic
// RUN: tensel opt %t.mlirbc --mlir-print-debuginfo | FileCheck %s
// CHECK: loc("net.py":7:3)
// RUN: tensel convert %S/Inputs/basic.mlir -o %t.mlirbc --target-version 1.20.0
// RUN: tensel opt %t.mlirbc --mlir-print-op-generic | diff - %t.basic

// RUN: tensel opt %s --mlir-print-op-generic > %t.own
// RUN: tensel convert %s -o %t.mlirbc
// RUN: grep -aq StableHLO_v1.13.0 %t.mlirbc
// RUN: tensel opt %t.mlirbc --mlir-print-op-generic | diff - %t.own

// RUN: rm %t.mlirbc
// RUN: not tensel convert %s -o %t.mlirbc --target-version 1.8.0 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: not tensel convert %s -o %t.mlirbc --target-version 2.0 2>&1 | FileCheck %s --check-prefix=VERSION
// VERSION: cannot write version '2.0' of StableHLO; expected 1.0.0 to 1.20.0
// RUN: not ls %t.mlirbc
func.func @main(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<9xi1>, tensor<20xi1>, tensor<3xi4>) {
  // OLD: :[[@LINE+1]]:8: error: 'stablehlo.tanh' has 'result_accuracy', which needs StableHLO 1.10, but the target version is 1.8
  %0 = stablehlo.tanh %x {result_accuracy = #stablehlo.result_accuracy<ulps = 2, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<8xf32>
  %1 = sdy.sharding_constraint %0 <@grid, [{"x"}]> : tensor<8xf32>
  %bits = stablehlo.constant dense<[true, false, false, true, true, false, true, false, true]> : tensor<9xi1>
  %ones = stablehlo.constant dense<true> : tensor<20xi1>
  %nibbles = stablehlo.constant dense<[-8, 7, -1]> : tensor<3xi4>
  return %1, %bits, %ones, %nibbles : tensor<8xf32>, tensor<9xi1>, tensor<20xi1>, tensor<3xi4>
}
sdy.mesh @grid = <["x"=4]>
func.func private @others(memref<2xf32>, tensor<2x!quant.uniform<u8<1:255>:f32:0, {0.5:3, 0.25:200}>>)
