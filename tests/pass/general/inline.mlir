// RUN: tensel opt %s --split-input-file --inline | FileCheck %s
// RUN: tensel opt %s --split-input-file --inline --mlir-print-debuginfo | FileCheck %s --check-prefix=WHERE

// CHECK-LABEL: func.func @nested
// CHECK-NEXT: %[[A:.*]] = stablehlo.negate %arg0
// CHECK-NEXT: %[[B:.*]] = stablehlo.negate %[[A]]
// CHECK-NEXT: return %[[B]]
// CHECK-NOT: private
// WHERE-DAG: "leaf.py":3:1
// WHERE-DAG: "middle.py":2:1
// WHERE-DAG: "top.py":1:1
// WHERE-DAG: callsite
func.func @nested(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = call @middle(%x) : (tensor<2xf32>) -> tensor<2xf32> loc("top.py":1:1)
  return %0 : tensor<2xf32>
}
func.func private @middle(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = call @leaf(%x) : (tensor<2xf32>) -> tensor<2xf32> loc("middle.py":2:1)
  %1 = call @leaf(%0) : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}
func.func private @leaf(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = stablehlo.negate %x : tensor<2xf32> loc("leaf.py":3:1)
  return %0 : tensor<2xf32>
}

// -----

// CHECK-LABEL: func.func @stays
// CHECK-NEXT: call @forever
// CHECK-NEXT: call @declared
// CHECK: func.func private @forever
// CHECK-NEXT: stablehlo.abs
// CHECK-NEXT: call @forever
// CHECK-NOT: @leaf
func.func @stays(%x: tensor<f32>) -> tensor<f32> {
  %0 = call @forever(%x) : (tensor<f32>) -> tensor<f32>
  %1 = call @declared(%0) : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}
func.func private @declared(tensor<f32>) -> tensor<f32>
func.func private @forever(%x: tensor<f32>) -> tensor<f32> {
  %0 = call @leaf(%x) : (tensor<f32>) -> tensor<f32>
  %1 = call @forever(%0) : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}
func.func private @leaf(%x: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.abs %x : tensor<f32>
  return %0 : tensor<f32>
}
