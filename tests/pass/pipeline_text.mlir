// RUN: tensel opt %s '--pass-pipeline=builtin.module(inline, func.func(canonicalize{fold=false},cse))' | FileCheck %s
// RUN: not tensel opt %s '--pass-pipeline=builtin.module(cse,polish)' 2>&1 | FileCheck %s --check-prefix=NAME
// RUN: not tensel opt %s '--pass-pipeline=builtin.module(cse' 2>&1 | FileCheck %s --check-prefix=PARENTHESIS
// RUN: not tensel opt %s '--pass-pipeline=builtin.module(cse{a=1)' 2>&1 | FileCheck %s --check-prefix=BRACE
// RUN: not tensel opt %s '--pass-pipeline=cse)' 2>&1 | FileCheck %s --check-prefix=STRAY
// RUN: not tensel opt %s --cse=depth=1 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: not tensel opt %s '--pass-pipeline=canonicalize{fold=0 fol}' 2>&1 | FileCheck %s --check-prefix=OPTION
// RUN: not tensel opt %s --canonicalize=fold=never 2>&1 | FileCheck %s --check-prefix=FLAG

// CHECK: stablehlo.negate
// CHECK-NEXT: return %0, %0
// NAME: 'polish', which is not a pass
// PARENTHESIS: lacks a closing ')'
// BRACE: lack their closing '}'
// STRAY: has ')' where a ',' should be
// NONE: 'cse' has no option 'depth'; it takes none
// OPTION: 'canonicalize' has no option 'fol'; it takes fold
// FLAG: is 'never'; expected true or false
func.func @main() -> (tensor<i32>, tensor<i32>) {
  %c = stablehlo.constant dense<2> : tensor<i32>
  %0 = stablehlo.negate %c : tensor<i32>
  %1 = stablehlo.negate %c : tensor<i32>
  return %0, %1 : tensor<i32>, tensor<i32>
}
