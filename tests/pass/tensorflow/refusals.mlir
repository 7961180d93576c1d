// RUN: tensel opt %s --tf-to-stablehlo --split-input-file --verify-diagnostics

func.func @main(%x: tensor<i32>, %p: tensor<i1>) -> tensor<i32> {
  %r = tf_executor.graph {
    %f, %t, %c0 = tf_executor.Switch %x, %p : tensor<i32>
    // expected-error@+1 {{takes inputs from branches or loops that never run together}}
    %sum, %c1 = tf_executor.island wraps "tf.AddV2"(%f, %t) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tf_executor.fetch %sum : tensor<i32>
  }
  return %r : tensor<i32>
}

// -----

func.func @main(%x: tensor<i32>, %p: tensor<i1>) -> tensor<i32> {
  %r = tf_executor.graph {
    %f, %t, %c0 = tf_executor.Switch %x, %p : tensor<i32>
    // expected-error@+1 {{takes output 0 from inside a branch or loop}}
    tf_executor.fetch %t : tensor<i32>
  }
  return %r : tensor<i32>
}

// -----

func.func @main(%x: tensor<i32>, %p: tensor<i1>, %q: tensor<i1>) -> tensor<i32> {
  %r = tf_executor.graph {
    %a:3 = tf_executor.Switch %x, %p : tensor<i32>
    %b:3 = tf_executor.Switch %x, %q : tensor<i32>
    // expected-error@+1 {{does not take one input from each branch of one condition}}
    %m:3 = tf_executor.Merge %a#0, %b#1 : tensor<i32>
    tf_executor.fetch %m#0 : tensor<i32>
  }
  return %r : tensor<i32>
}

// -----

func.func @main() -> tensor<i32> {
  %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<i32>>>
  // expected-error@+1 {{reads the variable 'v', which has no value}}
  %x = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<i32>>>) -> tensor<i32>
  return %x : tensor<i32>
}

// -----

!v = tensor<!tf_type.resource<tensor<i32>>>
func.func @main(%p: tensor<i1>) -> tensor<i32> {
  %a = "tf.VarHandleOp"() {shared_name = "a"} : () -> !v
  %b = "tf.VarHandleOp"() {shared_name = "b"} : () -> !v
  // expected-error@+1 {{chooses at run time which resource result 0 is}}
  %v = "tf.IfRegion"(%p) ({ "tf.Yield"(%a) : (!v) -> () }, { "tf.Yield"(%b) : (!v) -> () }) : (tensor<i1>) -> !v
  %x = "tf.ReadVariableOp"(%v) : (!v) -> tensor<i32>
  return %x : tensor<i32>
}

// -----

func.func @main(%n: tensor<i32>) -> tensor<?x2xf32> {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  // expected-error@+1 {{makes a list whose length has no known limit}}
  %list = "tf.TensorListReserve"(%shape, %n) : (tensor<1xi32>, tensor<i32>) -> tensor<!tf_type.variant>
  %x = "tf.TensorListStack"(%list, %shape) : (tensor<!tf_type.variant>, tensor<1xi32>) -> tensor<?x2xf32>
  return %x : tensor<?x2xf32>
}

// -----

func.func @main() -> tensor<i64> {
  %word = "tf.Const"() {value = dense<"a"> : tensor<!tf_type.string>} : () -> tensor<!tf_type.string>
  // expected-error@+1 {{ops that are not supported: tf.StringToHashBucketFast}}
  %x = "tf.StringToHashBucketFast"(%word) {num_buckets = 4} : (tensor<!tf_type.string>) -> tensor<i64>
  return %x : tensor<i64>
}

// -----

func.func @main() {
  %flag = stablehlo.constant dense<true> : tensor<i1>
  %p = tensor.extract %flag[] : tensor<i1>
  // expected-error@+1 {{do not nest as branches and loops with one exit}}
  cf.br ^first
^first:
  cf.cond_br %p, ^second, ^end
^second:
  cf.cond_br %p, ^first, ^end
^end:
  return
}
