// RUN: tensel opt %s --lower-globals | FileCheck %s
// RUN: tensel run %s --calls 3 | FileCheck %s --check-prefix=THIRD
// RUN: tensel run %s --calls 3 --engine reference | FileCheck %s --check-prefix=THIRD
// RUN: tensel run %s --verify --check-nan | FileCheck %s --check-prefix=FIRST

// CHECK-NOT: ml_program
// CHECK: func.func public @main(
// CHECK-SAME: %arg0: tensor<i32> {tensel.initial_value = dense<0> : tensor<i32>, tensel.state = "calls"},
// CHECK-SAME: -> (tensor<i32>, tensor<2xf32>, tensor<i32> {tensel.state = "calls"}, tensor<2xf32> {tensel.state = "sums"})
// CHECK-NOT: ml_program

// Each call adds the step once for each call so far, and the second call then negates the sums.
// FIRST: result0{{.*}} 0
// FIRST: result1{{.*}} [11, 22]
// THIRD: result0{{.*}} 2
// THIRD: result1{{.*}} [-1, -2]

ml_program.global private mutable @calls : tensor<i32>
ml_program.global private mutable @sums(dense<[1.0, 2.0]> : tensor<2xf32>) : tensor<2xf32>
ml_program.global private mutable @step(dense<[10.0, 20.0]> : tensor<2xf32>) : tensor<?xf32>
ml_program.global private @one(dense<1> : tensor<i32>) : tensor<i32>

// Nothing that the entry reaches writes @step.
func.func @set_step(%step: tensor<?xf32>) {
  ml_program.global_store @step = %step : tensor<?xf32>
  return
}

func.func private @accumulate() {
  %sums = ml_program.global_load @sums : tensor<2xf32>
  %step = ml_program.global_load @step : tensor<?xf32>
  %0 = stablehlo.add %sums, %step : (tensor<2xf32>, tensor<?xf32>) -> tensor<2xf32>
  ml_program.global_store @sums = %0 : tensor<2xf32>
  return
}

func.func @main() -> (tensor<i32>, tensor<2xf32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = ml_program.global_load_const @one : tensor<i32>
  %before = ml_program.global_load @calls : tensor<i32>
  %after = stablehlo.add %before, %one : tensor<i32>
  ml_program.global_store @calls = %after : tensor<i32>
  %0 = stablehlo.while(%i = %zero) : tensor<i32> cond {
    %calls = ml_program.global_load @calls : tensor<i32>
    %more = stablehlo.compare LT, %i, %calls : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    func.call @accumulate() : () -> ()
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }
  %second = stablehlo.compare EQ, %before, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
  "stablehlo.if"(%second) ({
    %old = ml_program.global_load @sums : tensor<2xf32>
    %negated = stablehlo.negate %old : tensor<2xf32>
    ml_program.global_store @sums = %negated : tensor<2xf32>
    stablehlo.return
  }, {
    stablehlo.return
  }) : (tensor<i1>) -> ()
  %sums = ml_program.global_load @sums : tensor<2xf32>
  return %before, %sums : tensor<i32>, tensor<2xf32>
}
