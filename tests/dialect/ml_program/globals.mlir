// RUN: tensel opt %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: ml_program.global private mutable @count(dense<5> : tensor<i32>) : tensor<i32>
// CHECK: ml_program.global public @scale(dense<2> : tensor<1xi32>) : tensor<?xi32>
// CHECK: ml_program.global private mutable @blank : tensor<2xf32> {note}
ml_program.global private mutable @count(dense<5> : tensor<i32>) : tensor<i32>
ml_program.global @scale(dense<2> : tensor<1xi32>) : tensor<?xi32>
ml_program.global private mutable @blank : tensor<2xf32> {note}
func.func @main() {
  // CHECK: %count = ml_program.global_load @count : tensor<i32>
  // CHECK: ml_program.global_store @count = %count : tensor<i32>
  // CHECK: %0 = ml_program.global_load_const @scale : tensor<?xi32>
  %0 = ml_program.global_load @count : tensor<i32>
  ml_program.global_store @count = %0 : tensor<i32>
  %1 = ml_program.global_load_const @scale : tensor<?xi32>
  return
}

// -----
// expected-error @+1 {{needs an initial value}}
ml_program.global private @empty : tensor<i32>

// -----
// expected-error @+1 {{but an initial value of type tensor<f32>}}
ml_program.global private @mixed(dense<1.0> : tensor<f32>) : tensor<i32>

// -----
ml_program.global private @fixed(dense<1> : tensor<i32>) : tensor<i32>
func.func @main(%x: tensor<i32>) {
  // expected-error @+1 {{writes @fixed, which is not mutable}}
  ml_program.global_store @fixed = %x : tensor<i32>
  return
}

// -----
ml_program.global private mutable @count(dense<1> : tensor<i32>) : tensor<i32>
func.func @main() {
  // expected-error @+1 {{reads @count, which is mutable}}
  %0 = ml_program.global_load_const @count : tensor<i32>
  return
}

// -----
ml_program.global private mutable @count(dense<1> : tensor<i32>) : tensor<i32>
func.func @main() {
  // expected-error @+1 {{has type tensor<f32>, but @count has type tensor<i32>}}
  %0 = ml_program.global_load @count : tensor<f32>
  return
}

// -----
func.func @main() {
  // expected-error @+1 {{names @main, which is no global}}
  %0 = ml_program.global_load @main : tensor<f32>
  return
}
