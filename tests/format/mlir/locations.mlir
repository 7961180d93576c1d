// RUN: tensel opt %s --mlir-print-debuginfo | FileCheck %s
// RUN: tensel opt %s | FileCheck %s --check-prefix=PLAIN

// What arguments need comes first, equal locations share an alias, and an op without one has its place in the file.
// CHECK: [[RANGE:#loc[0-9]+]] = loc("model.py":3:4 to :9)
// CHECK: [[NAME:#loc[0-9]+]] = loc("x"([[RANGE]]))
// CHECK: func.func @f(%arg0: tensor<f32> loc("x"([[RANGE]])))
// CHECK-NEXT: stablehlo.abs {{.*}} loc([[CALL:#loc[0-9]+]])
// CHECK-NEXT: stablehlo.negate {{.*}} loc([[CALL]])
// CHECK-NEXT: stablehlo.sine {{.*}} loc([[FUSED:#loc[0-9]+]])
// CHECK-NEXT: return loc([[HERE:#loc[0-9]+]])
// CHECK-DAG: [[LINES:#loc[0-9]+]] = loc("main.py":1:2 to 5:6)
// CHECK-DAG: [[UNKNOWN:#loc[0-9]+]] = loc(unknown)
// CHECK-DAG: [[HERE]] = loc("{{.*}}locations.mlir":[[@LINE+10]]:3)
// CHECK-DAG: [[CALL]] = loc(callsite([[NAME]] at [[LINES]]))
// CHECK-DAG: [[FUSED]] = loc(fused<"why">[[[RANGE]], [[UNKNOWN]]])
// PLAIN-NOT: loc(

#range = loc("model.py":3:4 to :9)
func.func @f(%x: tensor<f32> loc("x"(#range))) {
  %0 = stablehlo.abs %x : tensor<f32> loc(#late)
  %1 = stablehlo.negate %x : tensor<f32> loc(callsite("x"(#range) at "main.py":1:2 to 5:6))
  %2 = stablehlo.sine %x : tensor<f32> loc(fused<"why">[#range, unknown])
  return
}
#late = loc(callsite("x"(#range) at "main.py":1:2 to 5:6))
