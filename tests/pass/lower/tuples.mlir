// RUN: tensel run %s --engine reference
// RUN: tensel opt %s --flatten-tuples -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=tuple --implicit-check-not=token < %t.mlir
// RUN: tensel run %t.mlir --engine reference
// RUN: tensel run %s --no-fold

!State = tuple<tensor<i32>, tuple<tensor<2xf32>, !stablehlo.token>, tuple<>>

// CHECK: @step(%arg0: tensor<i32>, %arg1: tensor<2xf32>, %arg2: tensor<0xi1>) -> (tensor<i32>, tensor<2xf32>, tensor<0xi1>)
func.func private @step(%state: !State) -> !State {
  %count = stablehlo.get_tuple_element %state[0] : (!State) -> tensor<i32>
  %inner = stablehlo.get_tuple_element %state[1] : (!State) -> tuple<tensor<2xf32>, !stablehlo.token>
  %empty = stablehlo.get_tuple_element %state[2] : (!State) -> tuple<>
  %doubled = stablehlo.add %count, %count : tensor<i32>
  %next = stablehlo.tuple %doubled, %inner, %empty : !State
  return %next : !State
}

func.func @main() {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %pair = stablehlo.constant dense<[1.5, 2.5]> : tensor<2xf32>
  %token = stablehlo.after_all : !stablehlo.token
  %inner = stablehlo.tuple %pair, %token : tuple<tensor<2xf32>, !stablehlo.token>
  %empty = "stablehlo.tuple"() : () -> tuple<>
  %first = stablehlo.tuple %one, %inner, %empty : !State
  %second = call @step(%first) : (!State) -> !State
  %third = call @step(%second) : (!State) -> !State
  %count = stablehlo.get_tuple_element %third[0] : (!State) -> tensor<i32>
  check.expect_eq_const %count, dense<4> : tensor<i32>
  %0 = stablehlo.get_tuple_element %third[1] : (!State) -> tuple<tensor<2xf32>, !stablehlo.token>
  %1 = stablehlo.get_tuple_element %0[0] : (tuple<tensor<2xf32>, !stablehlo.token>) -> tensor<2xf32>
  check.expect_eq_const %1, dense<[1.5, 2.5]> : tensor<2xf32>
  return
}
