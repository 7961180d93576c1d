// RUN: not tensel run %s --engine reference --entry unequal 2>&1 | FileCheck %s --check-prefix=UNEQUAL
// RUN: not tensel run %s --engine reference --entry too_many_steps 2>&1 | FileCheck %s --check-prefix=TOO_MANY_STEPS
// RUN: not tensel run %s --engine reference --entry endless 2>&1 | FileCheck %s --check-prefix=ENDLESS
// RUN: not tensel run %s --engine reference --entry deadlock 2>&1 | FileCheck %s --check-prefix=DEADLOCK
// RUN: not tensel run %s --engine reference --entry misfit 2>&1 | FileCheck %s --check-prefix=MISFIT
// RUN: not tensel run %s --engine reference --entry assertion 2>&1 | FileCheck %s --check-prefix=ASSERTION

func.func private @expect_small(%x: tensor<2x2xi32>) {
  // UNEQUAL: errors.mlir:[[@LINE+1]]:3: error: check.expect_eq_const failed at index [1, 0]: got 30, expected 3
  check.expect_eq_const %x, dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  return
}

func.func @unequal() {
  %x = stablehlo.constant dense<[[1, 2], [30, 4]]> : tensor<2x2xi32>
  // UNEQUAL: at {{.*}}errors.mlir:[[@LINE+1]]:3
  func.call @expect_small(%x) : (tensor<2x2xi32>) -> ()
  return
}

func.func @too_many_steps() {
  %one = stablehlo.constant dense<1.0> : tensor<2xf32>
  %near = stablehlo.constant dense<[0x3F800003, 0x3F800004]> : tensor<2xf32>
  // TOO_MANY_STEPS: error: check.expect_close failed at index [1]: got 1.00000048, expected 1 within 0 to 3 ULP
  stablehlo.custom_call @check.expect_close(%near, %one) {has_side_effect = true} : (tensor<2xf32>, tensor<2xf32>) -> ()
  return
}

// ENDLESS: error: {{.*}} is inside more than 500 calls and regions
// ENDLESS-COUNT-2: at {{.*}}errors.mlir
// ENDLESS-NOT: errors.mlir
func.func @endless() {
  func.call @endless() : () -> ()
  return
}

func.func private @wait_for_both() -> tensor<2xi32> {
  %x = stablehlo.constant dense<1> : tensor<1xi32>
  // DEADLOCK: errors.mlir:[[@LINE+1]]:8: error: 'stablehlo.all_gather' waits for a message that no process will send
  %y = "stablehlo.all_gather"(%x) {all_gather_dim = 0 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}
    : (tensor<1xi32>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}

func.func private @leave() {
  return
}

func.func @deadlock() {
  %y = "interpreter.run_parallel"() {programs = [[@wait_for_both], [@leave]]} : () -> tensor<2xi32>
  return
}

func.func private @drawn_three() -> tensor<1xi64> {
  %three = stablehlo.constant dense<3> : tensor<i64>
  %four = stablehlo.constant dense<4> : tensor<i64>
  %one = stablehlo.constant dense<1> : tensor<1xi64>
  %size = stablehlo.rng %three, %four, %one, distribution = UNIFORM : (tensor<i64>, tensor<i64>, tensor<1xi64>) -> tensor<1xi64>
  return %size : tensor<1xi64>
}

func.func @misfit() -> tensor<8xi32> {
  %size = func.call @drawn_three() : () -> tensor<1xi64>
  %short = stablehlo.dynamic_iota %size, dim = 0 : (tensor<1xi64>) -> tensor<?xi32>
  %long = stablehlo.iota dim = 0 : tensor<8xi32>
  // MISFIT: errors.mlir:[[@LINE+1]]:10: error: 'stablehlo.add'
  %sum = stablehlo.add %short, %long : (tensor<?xi32>, tensor<8xi32>) -> tensor<8xi32>
  return %sum : tensor<8xi32>
}

func.func @assertion() {
  %sizes = func.call @drawn_three() : () -> tensor<1xi64>
  %size = stablehlo.reshape %sizes : (tensor<1xi64>) -> tensor<i64>
  %five = stablehlo.constant dense<5> : tensor<i64>
  %holds = stablehlo.compare GE, %size, %five : (tensor<i64>, tensor<i64>) -> tensor<i1>
  // ASSERTION: error: assertion failed: wanted 5 rows, found 3 {2}
  stablehlo.custom_call @shape_assertion(%holds, %size, %five) {error_message = "wanted {1} rows, found {0} {2}", has_side_effect = true}
    : (tensor<i1>, tensor<i64>, tensor<i64>) -> ()
  return
}
