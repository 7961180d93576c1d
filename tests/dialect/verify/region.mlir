// RUN: tensel opt %s --verify-diagnostics

func.func @wider_accumulator(%x0: tensor<4x3xf16>, %x1: tensor<f16>) {
  %0 = "stablehlo.reduce"(%x0, %x1) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    stablehlo.return %a0 : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<4x3xf16>, tensor<f16>) -> tensor<3xf32>
  return
}

func.func @narrower_accumulator(%x0: tensor<4x3xf64>, %x1: tensor<f64>) {
  // expected-error @+1 {{expected a tensor of f64 or of a wider type}}
  %0 = "stablehlo.reduce"(%x0, %x1) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    stablehlo.return %a0 : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<4x3xf64>, tensor<f64>) -> tensor<3xf32>
  return
}

func.func @reducer_arguments(%x0: tensor<4xf32>, %x1: tensor<f32>) {
  // expected-error @+1 {{has 1 body arguments; expected 2}}
  %0 = "stablehlo.reduce"(%x0, %x1) ({
  ^bb0(%a0: tensor<f32>):
    stablehlo.return %a0 : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  return
}

func.func @reducer_result(%x0: tensor<4xf32>, %x1: tensor<f32>) {
  // expected-error @+1 {{has body result 0 of type tensor<i32>}}
  %0 = "stablehlo.reduce"(%x0, %x1) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    %c0 = stablehlo.constant dense<1> : tensor<i32>
    stablehlo.return %c0 : tensor<i32>
  }) {dimensions = array<i64: 0>} : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  return
}

func.func @windows(%x0: tensor<9xf32>, %x1: tensor<f32>) {
  // expected-error @+1 {{expected tensor<4xf32>}}
  %0 = "stablehlo.reduce_window"(%x0, %x1) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    stablehlo.return %a0 : tensor<f32>
  }) {window_dimensions = array<i64: 3>, window_strides = array<i64: 2>} : (tensor<9xf32>, tensor<f32>) -> tensor<3xf32>
  return
}

func.func @source(%x0: tensor<9xf32>, %x1: tensor<3xf32>, %x2: tensor<f32>) {
  // expected-error @+1 {{has a source of shape [3]; expected [7]}}
  %0 = "stablehlo.select_and_scatter"(%x0, %x1, %x2) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    %c0 = stablehlo.constant dense<true> : tensor<i1>
    stablehlo.return %c0 : tensor<i1>
  }, {
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    stablehlo.return %a0 : tensor<f32>
  }) {window_dimensions = array<i64: 3>} : (tensor<9xf32>, tensor<3xf32>, tensor<f32>) -> tensor<9xf32>
  return
}

func.func @comparator(%x0: tensor<4xf32>) {
  // expected-error @+1 {{has comparator result 0 of type tensor<f32>; expected tensor<i1>}}
  %0 = "stablehlo.sort"(%x0) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    stablehlo.return %a0 : tensor<f32>
  }) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

func.func @map(%x0: tensor<4xf32>) {
  // expected-error @+1 {{expected all 1 in order}}
  %0 = "stablehlo.map"(%x0) ({
  ^bb0(%a0: tensor<f32>):
    stablehlo.return %a0 : tensor<f32>
  }) {dimensions = array<i64>} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

func.func @branches(%x0: tensor<i1>) {
  // expected-error @+1 {{has branch result 0 of type tensor<i32>}}
  %0 = "stablehlo.if"(%x0) ({
    %c0 = stablehlo.constant dense<1.0> : tensor<f32>
    stablehlo.return %c0 : tensor<f32>
  }, {
    %c0 = stablehlo.constant dense<1> : tensor<i32>
    stablehlo.return %c0 : tensor<i32>
  }) : (tensor<i1>) -> tensor<f32>
  return
}

func.func @no_branch(%x0: tensor<i32>) {
  // expected-error @+1 {{has no region}}
  %0 = "stablehlo.case"(%x0) : (tensor<i32>) -> tensor<f32>
  return
}

func.func @carried(%x0: tensor<f32>) {
  // expected-error @+1 {{has 0 body results; expected 1}}
  %0 = "stablehlo.while"(%x0) ({
  ^bb0(%a0: tensor<f32>):
    %c0 = stablehlo.constant dense<true> : tensor<i1>
    stablehlo.return %c0 : tensor<i1>
  }, {
  ^bb0(%a0: tensor<f32>):
    stablehlo.return
  }) : (tensor<f32>) -> tensor<f32>
  return
}

func.func @unranked_argument(%x0: tensor<f32>) {
  // expected-error @+1 {{has region argument 0 of type tensor<*xf32>}}
  %0 = "stablehlo.while"(%x0) ({
  ^bb0(%a0: tensor<*xf32>):
    %c0 = stablehlo.constant dense<true> : tensor<i1>
    stablehlo.return %c0 : tensor<i1>
  }, {
  ^bb0(%a0: tensor<f32>):
    stablehlo.return %a0 : tensor<f32>
  }) : (tensor<f32>) -> tensor<f32>
  return
}

func.func @member(%x0: tuple<tensor<f32>>) {
  // expected-error @+1 {{takes element 1 from a tuple of 1}}
  %0 = "stablehlo.get_tuple_element"(%x0) {index = 1 : i32} : (tuple<tensor<f32>>) -> tensor<f32>
  return
}

func.func @future(%x0: !stablehlo.future<tensor<2xf32>>) {
  %0 = "stablehlo.async_done"(%x0) : (!stablehlo.future<tensor<2xf32>>) -> tensor<2xf32>
  return
}

func.func @other_future(%x0: !stablehlo.future<tensor<2xf32>>) {
  // expected-error @+1 {{expected !stablehlo.future<tensor<3xf32>>}}
  %0 = "stablehlo.async_done"(%x0) : (!stablehlo.future<tensor<2xf32>>) -> tensor<3xf32>
  return
}
