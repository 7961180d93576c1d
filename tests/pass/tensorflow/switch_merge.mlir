// RUN: tensel opt %s --tf-executor-graph-pruning --tf-executor-structure-control-flow --tf-executor-to-functional-conversion -o %t
// RUN: FileCheck %s --input-file %t --implicit-check-not tf_executor --implicit-check-not Unused
// RUN: tensel run %s --entry collatz | FileCheck %s --check-prefix COLLATZ
// RUN: tensel run %t --entry collatz --engine reference | FileCheck %s --check-prefix COLLATZ
// RUN: tensel run %s --entry choice | FileCheck %s --check-prefix CHOICE
// RUN: tensel run %t --entry choice --engine reference | FileCheck %s --check-prefix CHOICE

!i = tensor<i32>
!b = tensor<i1>

// A branch in a loop. The body uses a remainder that the condition computes.
// CHECK-LABEL: @collatz
// CHECK: tf.WhileRegion
// CHECK: tf.FloorMod
// CHECK: tf.Yield
// CHECK: tf.FloorMod
// CHECK: tf.IfRegion
// CHECK-NEXT: tf.FloorDiv
// COLLATZ: result0{{.*}} 111
func.func @collatz() -> !i {
  %r = tf_executor.graph {
    %start, %c0 = tf_executor.island wraps "tf.Const"() {value = dense<27> : !i} : () -> !i
    %zero, %c1 = tf_executor.island wraps "tf.Const"() {value = dense<0> : !i} : () -> !i
    %one, %c2 = tf_executor.island wraps "tf.Const"() {value = dense<1> : !i} : () -> !i
    %two, %c3 = tf_executor.island wraps "tf.Const"() {value = dense<2> : !i} : () -> !i
    %unused, %c4 = tf_executor.island wraps "tf.Unused"(%two) : (!i) -> !i
    %n_back, %n_token, %c5 = tf_executor.NextIteration.Source : !i
    %k_back, %k_token, %c6 = tf_executor.NextIteration.Source : !i
    %n_in, %c7 = tf_executor.Enter %start frame "f" : !i
    %k_in, %c8 = tf_executor.Enter %zero frame "f" : !i
    %one_in, %c9 = tf_executor.Enter %one frame "f" constant : !i
    %two_in, %c10 = tf_executor.Enter %two frame "f" constant : !i
    %n, %n_index, %c11 = tf_executor.Merge %n_in, %n_back : !i
    %k, %k_index, %c12 = tf_executor.Merge %k_back, %k_in : !i
    %rest, %c13 = tf_executor.island wraps "tf.FloorMod"(%n, %two_in) : (!i, !i) -> !i
    %more, %c14 = tf_executor.island wraps "tf.Greater"(%n, %one_in) : (!i, !i) -> !b
    %go, %c15 = tf_executor.LoopCond %more : !b
    %n_out, %n_body, %c16 = tf_executor.Switch %n, %go : !i
    %k_out, %k_body, %c17 = tf_executor.Switch %k, %go : !i
    %pivot, %c18 = tf_executor.island wraps "tf.Identity"(%n_body) : (!i) -> !i
    %even, %c19 = tf_executor.island(%c18) wraps "tf.Less"(%rest, %one_in) : (!i, !i) -> !b
    %n_odd, %n_even, %c20 = tf_executor.Switch %pivot, %even : !i
    %half, %c21 = tf_executor.island wraps "tf.FloorDiv"(%n_even, %two_in) : (!i, !i) -> !i
    %triple, %c22 = tf_executor.island wraps "tf.AddN"(%n_odd, %n_odd, %n_odd, %one_in) : (!i, !i, !i, !i) -> !i
    %next, %which, %c23 = tf_executor.Merge %half, %triple : !i
    %count, %c24 = tf_executor.island wraps "tf.AddV2"(%k_body, %one_in) : (!i, !i) -> !i
    tf_executor.NextIteration.Sink [%n_token] %next : !i
    tf_executor.NextIteration.Sink [%k_token] %count : !i
    %steps, %c25 = tf_executor.Exit %k_out : !i
    tf_executor.fetch %steps : !i
  }
  return %r : !i
}

// One predicate steers two branches in a row, and then one of three is chosen.
// CHECK-LABEL: @choice
// CHECK: tf.IfRegion
// CHECK: tf.IfRegion
// CHECK: tf.CaseRegion
// CHOICE: result0{{.*}} -36
// CHOICE: result1{{.*}} 2
func.func @choice() -> (!i, !i) {
  %known = stablehlo.constant dense<1> : !i
  %index = stablehlo.optimization_barrier %known : !i
  %r:2 = tf_executor.graph {
    %x, %c0 = tf_executor.island wraps "tf.Const"() {value = dense<3> : !i} : () -> !i
    %p, %c1 = tf_executor.island wraps "tf.Less"(%index, %x) : (!i, !i) -> !b
    %f, %t, %c2 = tf_executor.Switch %x, %p : !i
    %twice, %c3 = tf_executor.island wraps "tf.AddV2"(%t, %t) : (!i, !i) -> !i
    %y, %y_index, %c4 = tf_executor.Merge %f, %twice : !i
    %y_f, %y_t, %c5 = tf_executor.Switch %y, %p : !i
    %squared, %c6 = tf_executor.island wraps "tf.Square"(%y_t) : (!i) -> !i
    %z, %z_index, %c7 = tf_executor.Merge %squared, %y_f : !i
    %arms:3, %c8 = tf_executor._SwitchN %z, %index of 3 : !i
    %negated, %c9 = tf_executor.island wraps "tf.Neg"(%arms#1) : (!i) -> !i
    %w, %w_index, %c10 = tf_executor.Merge %arms#2, %arms#0, %negated : (!i, !i, !i) -> (!i, !i, !tf_executor.control)
    tf_executor.fetch %w, %w_index : !i, !i
  }
  return %r#0, %r#1 : !i, !i
}
