// RUN: tensel opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect

func.func @use_before_definition() {
  // expected-error @+1 {{uses operand 0 before it is defined}}
  "test.use"(%0) : (i32) -> ()
  %0 = "test.make"() : () -> i32
  return
}

func.func @own_result() {
  %0 = "test.holder"() ({
    // expected-error @+1 {{uses operand 0 before it is defined}}
    "test.use"(%0) : (i32) -> ()
  }) : () -> i32
  return
}

func.func @graph() {
  "test.graph"() ({
    %0 = "test.node"(%1) : (i32) -> i32
    %1 = "test.node"(%0) : (i32) -> i32
  }) : () -> ()
  return
}

func.func @later_block_dominates() {
  "test.branch"()[^second] : () -> ()
^last:
  "test.use"(%0) : (i32) -> ()
  return
^second:
  %0 = "test.make"() : () -> i32
  "test.branch"()[^second, ^last] : () -> ()
}

func.func @one_arm_only() {
  "test.branch"()[^arm, ^join] : () -> ()
^arm:
  %0 = "test.make"() : () -> i32
  "test.branch"()[^join] : () -> ()
^join:
  // expected-error @+1 {{uses operand 0 before it is defined}}
  "test.use"(%0) : (i32) -> ()
  return
}

func.func @no_terminator(%x: tensor<f32>) {
  // expected-error @+1 {{is the last op of its block; expected a terminator}}
  %0 = stablehlo.abs %x : tensor<f32>
}

func.func @early_terminator() {
  // expected-error @+1 {{ends a block, but is followed by 'test.more'}}
  "func.return"() : () -> ()
  "test.more"() : () -> ()
}

// -----

%outer = "test.make"() : () -> i32
"func.func"() ({
  // expected-error @+1 {{takes operand 0 from outside 'func.func'}}
  "test.use"(%outer) : (i32) -> ()
}) {sym_name = "isolated", function_type = () -> ()} : () -> ()

// -----

func.func private @twin()
// expected-error @+1 {{defines @twin a second time}}
func.func private @twin()
