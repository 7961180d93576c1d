// RUN: tensel run %s --engine reference

func.func @carries_may_trade_places() {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %limit = stablehlo.constant dense<50> : tensor<i32>
  %last:2 = stablehlo.while(%a = %zero, %b = %one) : tensor<i32>, tensor<i32>
  cond {
    %more = stablehlo.compare LT, %b, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %sum = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %b, %sum : tensor<i32>, tensor<i32>
  }
  check.expect_eq_const %last#0, dense<34> : tensor<i32>
  check.expect_eq_const %last#1, dense<55> : tensor<i32>
  return
}

func.func @an_index_out_of_range_takes_the_last_branch() {
  %index = stablehlo.constant dense<-4> : tensor<i32>
  %y = "stablehlo.case"(%index) ({
    stablehlo.return %index : tensor<i32>
  }, {
    %negated = stablehlo.negate %index : tensor<i32>
    stablehlo.return %negated : tensor<i32>
  }) : (tensor<i32>) -> tensor<i32>
  check.expect_eq_const %y, dense<4> : tensor<i32>
  return
}

func.func private @wrap(%x: tensor<2xi32>) -> tuple<!stablehlo.token, tuple<tensor<2xi32>>> {
  %token = stablehlo.after_all : !stablehlo.token
  %negated = stablehlo.negate %x : tensor<2xi32>
  %inner = stablehlo.tuple %negated : tuple<tensor<2xi32>>
  %outer = stablehlo.tuple %token, %inner : tuple<!stablehlo.token, tuple<tensor<2xi32>>>
  return %outer : tuple<!stablehlo.token, tuple<tensor<2xi32>>>
}

func.func @a_tuple_keeps_its_members_alive() {
  %x = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %outer = stablehlo.composite "test.wrap" %x {decomposition = @wrap} : (tensor<2xi32>) -> tuple<!stablehlo.token, tuple<tensor<2xi32>>>
  %doubled = stablehlo.add %x, %x : tensor<2xi32>
  %inner = stablehlo.get_tuple_element %outer[1] : (tuple<!stablehlo.token, tuple<tensor<2xi32>>>) -> tuple<tensor<2xi32>>
  %negated = stablehlo.get_tuple_element %inner[0] : (tuple<tensor<2xi32>>) -> tensor<2xi32>
  %sum = stablehlo.add %doubled, %negated : tensor<2xi32>
  check.expect_eq %sum, %x : tensor<2xi32>
  return
}

// The size is drawn from [3, 4), so that no pass can work it out beforehand.
func.func @shapes_may_depend_on_data() {
  %three = stablehlo.constant dense<3> : tensor<i64>
  %four = stablehlo.constant dense<4> : tensor<i64>
  %one = stablehlo.constant dense<1> : tensor<1xi64>
  %size = stablehlo.rng %three, %four, %one, distribution = UNIFORM : (tensor<i64>, tensor<i64>, tensor<1xi64>) -> tensor<1xi64>
  %x = stablehlo.dynamic_iota %size, dim = 0 : (tensor<1xi64>) -> tensor<?xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %padded = stablehlo.dynamic_pad %x, %zero, %size, %one, %one
    : (tensor<?xi32>, tensor<i32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xi32>
  %twice = stablehlo.concatenate %padded, %x, dim = 0 : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  %length = stablehlo.get_dimension_size %twice, dim = 0 : (tensor<?xi32>) -> tensor<i32>
  check.expect_eq_const %length, dense<12> : tensor<i32>
  %sum = stablehlo.reduce(%twice init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<?xi32>, tensor<i32>) -> tensor<i32>
  check.expect_eq_const %sum, dense<6> : tensor<i32>
  return
}
