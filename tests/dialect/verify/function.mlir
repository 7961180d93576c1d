// RUN: tensel opt %s --split-input-file --verify-diagnostics

func.func @returns(%x: tensor<f32>) -> tensor<i32> {
  // expected-error @+1 {{has operand 0 of type tensor<f32>, but the function's type lists tensor<i32>}}
  return %x : tensor<f32>
}

// expected-error @+1 {{is public but has no body}}
func.func @declared()

func.func @returns_from_a_branch(%i: tensor<i32>) {
  // expected-error @+1 {{does not end region 0 with 'stablehlo.return'}}
  "stablehlo.case"(%i) ({ func.return }) : (tensor<i32>) -> ()
  return
}

// expected-error @+1 {{stands outside the body of a function}}
module { func.return }

func.func @empty_branch(%i: tensor<i32>) {
  // expected-error @+1 {{has no block in region 0}}
  "stablehlo.case"(%i) ({}) : (tensor<i32>) -> ()
  return
}

// -----

func.func @caller() {
  // expected-error @+1 {{names @absent, which is no function of its module}}
  call @absent() : () -> ()
  return
}

// -----

func.func @caller(%x: tensor<f32>) {
  // expected-error @+1 {{has type (tensor<f32>) -> (), but @callee has type (tensor<i8>) -> ()}}
  stablehlo.composite "my.op" %x {decomposition = @callee} : (tensor<f32>) -> ()
  return
}

func.func private @callee(tensor<i8>)

// -----

func.func private @outer()

module {
  func.func @inner() {
    // expected-error @+1 {{names @outer}}
    call @outer() : () -> ()
    return
  }
}
