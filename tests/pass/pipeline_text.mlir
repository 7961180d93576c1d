// RUN: tensel opt %s '--pass-pipeline=builtin.module(inline, func.func(canonicalize{fold=false},cse))' | FileCheck %s
// RUN: not tensel opt %s '--pass-pipeline=builtin.module(cse,polish)' 2>&1 | FileCheck %s --check-prefix=NAME
// RUN: not tensel opt %s '--pass-pipeline=builtin.module(cse' 2>&1 | FileCheck %s --check-prefix=PARENTHESIS
// RUN: not tensel opt %s '--pass-pipeline=builtin.module(cse{a=1)' 2>&1 | FileCheck %s --check-prefix=BRACE
// RUN: not tensel opt %s '--pass-pipeline=cse)' 2>&1 | FileCheck %s --check-prefix=STRAY

// CHECK: stablehlo.negate
// CHECK-NEXT: return %0, %0
// NAME: 'polish', which is not a pass
// PARENTHESIS: lacks a closing ')'
// BRACE: lack their closing '}'
// STRAY: has ')' where a ',' should be
func.func @main() -> (tensor<i32>, tensor<i32>) {
  %c = stablehlo.constant dense<2> : tensor<i32>
  %0 = stablehlo.negate %c : tensor<i32>
  %1 = stablehlo.negate %c : tensor<i32>
  return %0, %1 : tensor<i32>, tensor<i32>
}
