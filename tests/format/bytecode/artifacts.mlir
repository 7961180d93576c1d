// An artifact reads as the text that it was made from, down to the generic form.
// RUN: tensel opt %S/Inputs/basic.mlir --mlir-print-op-generic > %t.basic
// RUN: tensel opt %S/Inputs/basic-1.0.0.mlirbc --mlir-print-op-generic | diff - %t.basic
// RUN: tensel opt %S/Inputs/basic-1.16.0.mlirbc --mlir-print-op-generic | diff - %t.basic
// RUN: tensel opt %S/Inputs/recent.mlir --mlir-print-op-generic > %t.recent
// RUN: tensel opt %S/Inputs/recent-1.16.0.mlirbc --mlir-print-op-generic | diff - %t.recent

// RUN: tensel opt %S/Inputs/basic-1.16.0.mlirbc --mlir-print-debuginfo | FileCheck %s
// CHECK: @main(%arg0: tensor<1x6x2xf32> {test.name = "image"} loc("image")
// CHECK: stablehlo.convolution{{.*}} loc([[CALL:#loc[0-9]+]])
// CHECK-DAG: [[LINE:#loc[0-9]+]] = loc("net.py":7:3 to :20)
// CHECK-DAG: [[CALLER:#loc[0-9]+]] = loc("main.py":2:1 to 4:9)
// CHECK-DAG: [[CALLEE:#loc[0-9]+]] = loc("layer"([[LINE]]))
// CHECK-DAG: [[CALL]] = loc(callsite([[CALLEE]] at [[CALLER]]))

// RUN: env LC_ALL=C sed 's/StableHLO_v1.16.0/StableHLO_v1.99.0/' %S/Inputs/basic-1.16.0.mlirbc > %t.newer
// RUN: not tensel opt %t.newer 2>&1 | FileCheck %s --check-prefix=NEWER
// NEWER: holds StableHLO 1.99.0, but tensel reads versions 1.0 to 1.20
