// RUN: tensel opt %s --lower-globals --split-input-file --verify-diagnostics

ml_program.global private mutable @list(dense<0> : tensor<1xi32>) : tensor<?xi32>
func.func @main(%x: tensor<2xi32>) {
  // expected-error @+1 {{writes a tensor<2xi32> to @list, which must keep its initial type tensor<1xi32>}}
  ml_program.global_store @list = %x : tensor<2xi32>
  return
}

// -----
ml_program.global private mutable @depth : tensor<i32>
func.func @main(%x: tensor<i32>) {
  func.call @recurse(%x) : (tensor<i32>) -> ()
  return
}
func.func private @recurse(%x: tensor<i32>) {
  // expected-error @+1 {{uses the variable @depth in a part of 'func.func' that state cannot be carried through}}
  ml_program.global_store @depth = %x : tensor<i32>
  func.call @recurse(%x) : (tensor<i32>) -> ()
  return
}

// -----
ml_program.global private mutable @flag : tensor<i1>
func.func @main(%x: tensor<i1>) {
  %0 = stablehlo.while(%i = %x) : tensor<i1> cond {
    // expected-error @+1 {{in a part of 'stablehlo.while'}}
    ml_program.global_store @flag = %i : tensor<i1>
    stablehlo.return %i : tensor<i1>
  } do {
    stablehlo.return %i : tensor<i1>
  }
  return
}

// -----
// expected-error @+1 {{expected a tensor of numbers with a static shape or an initial value}}
ml_program.global private mutable @open : tensor<?xi32>
func.func @main() {
  %0 = ml_program.global_load @open : tensor<?xi32>
  return
}
