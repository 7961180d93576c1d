// RUN: tensel run %s | FileCheck %s --check-prefix VALUE
// RUN: tensel opt %s --tf-region-control-flow-to-functional -o %t.functional
// RUN: FileCheck %s --input-file %t.functional --check-prefix FUNCTIONAL
// RUN: tensel run %t.functional | FileCheck %s --check-prefix VALUE
// RUN: tensel opt %t.functional --tf-functional-control-flow-to-regions -o %t.regions
// RUN: FileCheck %s --input-file %t.regions --check-prefix REGIONS
// RUN: tensel run %t.regions | FileCheck %s --check-prefix VALUE
// RUN: tensel opt %t.regions --tf-region-control-flow-to-functional | FileCheck %s --check-prefix FUNCTIONAL
// RUN: tensel opt %s --tfl-while-loop-outline -o %t.outlined
// RUN: FileCheck %s --input-file %t.outlined --check-prefix OUTLINED
// RUN: tensel opt %t.outlined --tfl-while-loop-outline | diff - %t.outlined
// RUN: tensel run %t.outlined | FileCheck %s --check-prefix VALUE
// RUN: tensel opt %s --tf-remove-unused-arguments -o %t.lean
// RUN: FileCheck %s --input-file %t.lean --check-prefix LEAN
// RUN: tensel run %t.lean | FileCheck %s --check-prefix VALUE

// VALUE: result0{{.*}} 34
// VALUE: result1{{.*}} 125
// VALUE: result2{{.*}} -29

// FUNCTIONAL: %[[LOOP:.*]]:3 = "tf.While"({{.*}}body = @tf.WhileRegion_body, cond = @tf.WhileRegion_cond
// FUNCTIONAL: "tf.Case"({{.*}}branches = [@tf.CaseRegion_branch0, @tf.CaseRegion_branch1]
// FUNCTIONAL: @tf.WhileRegion_body(
// FUNCTIONAL: "tf.If"(

// REGIONS: tf.WhileRegion
// REGIONS: call @tf.WhileRegion_cond
// REGIONS: call @tf.WhileRegion_body
// REGIONS: call @pair

// OUTLINED: :2 = "tfl.while"
// OUTLINED: call @tfl.while_cond
// OUTLINED: call @tfl.while_body

// LEAN: @pair(%arg0: tensor<i32>) -> tensor<i32>

!i = tensor<i32>
!b = tensor<i1>

func.func private @pair(%ignored: !i, %x: !i, %passed: !i) -> (!i, !i) {
  %negated = "tf.Neg"(%x) : (!i) -> !i
  return %passed, %negated : !i, !i
}

func.func @main() -> (!i, !i, !i) {
  %known = stablehlo.constant dense<5> : !i
  %five = stablehlo.optimization_barrier %known : !i
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %three = "tf.Const"() {value = dense<3> : !i} : () -> !i
  %loop:2 = "tf.WhileRegion"(%one, %one) ({
  ^bb0(%i: !i, %x: !i):
    %more = "tf.LessEqual"(%i, %five) : (!i, !i) -> !b
    "tf.Yield"(%more, %i, %x) : (!b, !i, !i) -> ()
  }, {
  ^bb0(%i: !i, %x: !i):
    %early = "tf.Less"(%i, %three) : (!i, !i) -> !b
    %next = "tf.IfRegion"(%early) ({
      %product = "tf.Mul"(%x, %five) : (!i, !i) -> !i
      "tf.Yield"(%product) : (!i) -> ()
    }, {
      %sum = "tf.AddV2"(%x, %three) : (!i, !i) -> !i
      "tf.Yield"(%sum) : (!i) -> ()
    }) {is_stateless = true} : (!b) -> !i
    %j = "tf.AddV2"(%i, %one) : (!i, !i) -> !i
    "tf.Yield"(%j, %next) : (!i, !i) -> ()
  }) {is_stateless = true} : (!i, !i) -> (!i, !i)

  %power = "tfl.while"(%one) ({
  ^bb0(%x: !i):
    %more = "tf.Less"(%x, %loop#1) : (!i, !i) -> !b
    "tfl.yield"(%more) : (!b) -> ()
  }, {
  ^bb0(%x: !i):
    %known_factor = "tf.Const"() {value = dense<5> : !i} : () -> !i
    %product = "tf.Mul"(%x, %known_factor) : (!i, !i) -> !i
    "tfl.yield"(%product) : (!i) -> ()
  }) : (!i) -> !i

  %pair:2 = "tf.PartitionedCall"(%one, %loop#1, %five) {f = @pair} : (!i, !i, !i) -> (!i, !i)
  %chosen = "tf.CaseRegion"(%five) ({
    "tf.Yield"(%one) : (!i) -> ()
  }, {
    %sum = "tf.AddV2"(%pair#0, %pair#1) : (!i, !i) -> !i
    "tf.Yield"(%sum) : (!i) -> ()
  }) {is_stateless = true} : (!i) -> !i
  return %loop#1, %power, %chosen : !i, !i, !i
}
