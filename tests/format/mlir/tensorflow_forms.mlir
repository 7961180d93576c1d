// RUN: tensel opt %s | FileCheck %s
// RUN: tensel opt %s --mlir-print-op-generic | tensel opt - | FileCheck %s
// RUN: tensel opt %s --mlir-print-debuginfo | tensel opt - | FileCheck %s

// CHECK-LABEL: @types(%arg0: tensor<!tf_type.resource<tensor<?xf32>>>, %arg1: tensor<*x!tf_type.variant<tensor<i1>, tensor<2xi8>>>, %arg2: tensor<2x!tf_type.f32ref>)
// CHECK: "tf.MadeUp"() {a = #tf_type.shape<0x?x3>, b = #tf_type.shape<*>, c = #tf_type.shape<>, d = #tf_type.func<@"x:y", {k = 1 : i64}>}
// CHECK: %cst = "tf.Const"() <{value = dense<"a"> : tensor<!tf_type.string>}>
func.func @types(%a: tensor<!tf_type.resource< tensor<?xf32> >>, %b: tensor<*x!tf_type.variant<tensor<i1>,tensor<2xi8>>>, %c: tensor<2x!tf_type.f32ref>) {
  "tf.MadeUp"() <{a = #tf_type.shape<0x?x3>}> {b = #tf_type.shape<*>, c = #tf_type.shape<>, d = #tf_type.func<@"x:y", {k = 1}>} : () -> ()
  %0 = "tf.Const"() {value = dense<"a"> : tensor<!tf_type.string>} : () -> tensor<!tf_type.string>
  return
}

// CHECK-LABEL: @graph
// CHECK-NEXT: %0 = tf_executor.graph {
// CHECK-NEXT:   %output, %token, %control = tf_executor.NextIteration.Source : tensor<f32>
// CHECK-NEXT:   = tf_executor.Enter %arg0 frame "f" parallel_iterations 3 constant : tensor<f32>
// CHECK-NEXT:   = tf_executor.Merge %output_0, %output, %control : tensor<f32>
// CHECK-NEXT:   = tf_executor.LoopCond %arg1 : tensor<i1>
// CHECK-NEXT:   %falseOutput, %trueOutput, %[[SWITCH:.*]] = tf_executor.Switch %output_2, %output_4 : tensor<f32> {note}
// CHECK-NEXT:   %outputs:2, %{{.*}} = tf_executor._SwitchN %trueOutput, %arg2 of 2 (%[[SWITCH]]) : tensor<f32>
// CHECK-NEXT:   = tf_executor.island(%[[SWITCH]]) wraps "tf.Neg"(%outputs#1) : (tensor<f32>) -> tensor<f32>
// CHECK-NEXT:   tf_executor.NextIteration.Sink[%token] %outputs_{{.*}} : tensor<f32>
// CHECK-NEXT:   = tf_executor.Exit %falseOutput : (tensor<f32>) -> (tensor<*xf32>, !tf_executor.control)
// CHECK-NEXT:   %[[EMPTY:.*]] = tf_executor.island {
// CHECK-NEXT:     tf_executor.yield
// CHECK-NEXT:   }
// CHECK-NEXT:   = tf_executor.ControlTrigger %[[EMPTY]]
// CHECK-NEXT:   tf_executor.fetch %{{.*}}, %{{.*}} : tensor<*xf32>, !tf_executor.control
func.func @graph(%x: tensor<f32>, %p: tensor<i1>, %i: tensor<i32>) -> tensor<*xf32> {
  %r = tf_executor.graph {
    %next:3 = tf_executor.NextIteration.Source : tensor<f32>
    %in:2 = tf_executor.Enter %x frame "f" parallel_iterations 3 constant : tensor<f32>
    %merge:3 = tf_executor.Merge %in#0, %next#0, %next#2 : tensor<f32>
    %again:2 = tf_executor.LoopCond %p : tensor<i1>
    %way:3 = tf_executor.Switch %merge#0, %again#0 : tensor<f32> {note}
    %ways:3 = tf_executor._SwitchN %way#1, %i of 2 (%way#2) : tensor<f32>
    %step:2 = tf_executor.island(%way#2) {
      %0 = "tf.Neg"(%ways#1) : (tensor<f32>) -> tensor<f32>
      tf_executor.yield %0 : tensor<f32>
    }
    tf_executor.NextIteration.Sink[%next#1] %step#0 : tensor<f32>
    %out:2 = tf_executor.Exit %way#0 : (tensor<f32>) -> (tensor<*xf32>, !tf_executor.control)
    %empty = tf_executor.island {}
    %trigger = tf_executor.ControlTrigger %empty
    tf_executor.fetch %out#0, %trigger : tensor<*xf32>, !tf_executor.control
  }
  return %r : tensor<*xf32>
}

// CHECK-LABEL: @replicas
// CHECK-NEXT: %0:2 = tf_device.replicate([%arg0, %arg0] as %arg2: tensor<f32>, %arg1 as %arg3: tensor<i1>) {n = 2 : i32} {
// CHECK-NEXT:   tf_device.return %arg3 : tensor<i1>
func.func @replicas(%x: tensor<f32>, %p: tensor<i1>) {
  %0:2 = tf_device.replicate(%p as %q: tensor<i1>, [%x, %x] as %y: tensor<f32>) {n = 2 : i32} {
    tf_device.return %q : tensor<i1>
  }
  return
}

// CHECK-LABEL: @blocks
// CHECK: arith.constant true
// CHECK: cf.cond_br %{{.*}}, ^bb1, ^bb2(%arg0 : tensor<2xf32>)
// CHECK: = arith.addf %arg0, %arg0 : tensor<2xf32>
// CHECK: cf.br ^bb2(%0 : tensor<2xf32>)
// CHECK: %cast = tensor.cast %1 : tensor<2xf32> to tensor<?xf32>
func.func @blocks(%x: tensor<2xf32>) -> tensor<?xf32> {
  %p = arith.constant true
  cf.cond_br %p, ^double, ^end(%x : tensor<2xf32>)
^double:
  %y = arith.addf %x, %x : tensor<2xf32>
  cf.br ^end(%y : tensor<2xf32>)
^end(%z: tensor<2xf32>):
  %r = tensor.cast %z : tensor<2xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @mhlo
// CHECK-SAME: tensor<?xf32, #stablehlo.bounds<8>>
// CHECK-NEXT: "mhlo.transpose"(%arg0) <{permutation = dense<[1, 0]> : tensor<2xi64>}>
// CHECK-NEXT: mhlo.compare {{ *}}LT, %0, %0
// CHECK-NEXT: mhlo.and %1, %1
func.func @mhlo(%x: tensor<2x3xf32>, %b: tensor<?xf32, #mhlo.type_extensions<bounds = [8]>>) {
  %0 = "mhlo.transpose"(%x) {permutation = dense<[1, 0]> : tensor<2xi64>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = "mhlo.compare"(%0, %0) {comparison_direction = #mhlo<comparison_direction LT>} : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x2xi1>
  %2 = mhlo.and %1, %1 : tensor<3x2xi1>
  return
}
