// RUN: tensel opt %s --split-input-file --verify-diagnostics

func.func @f(%x: tensor<f32>, %p: tensor<i1>) {
  // expected-error@+1 {{has 1 operands; expected 2}}
  %0 = "tf.AddV2"(%x) : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @f(%x: tensor<f32>, %p: tensor<i1>) {
  // expected-error@+1 {{expected a list of integers}}
  %0 = "tf.Squeeze"(%x) {squeeze_dims = 1} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @f(%x: tensor<f32>, %p: tensor<i1>) {
  // expected-error@+1 {{has a value of type tensor<2xf32>}}
  %0 = "tf.Const"() {value = dense<1.0> : tensor<2xf32>} : () -> tensor<3xf32>
  return
}

// -----

func.func @f(%x: tensor<f32>, %p: tensor<i1>) {
  // expected-error@+1 {{has yielded value 0 of type tensor<i1>}}
  %0 = "tf.CaseRegion"(%p) ({ "tf.Yield"(%p) : (tensor<i1>) -> () }) : (tensor<i1>) -> tensor<f32>
  return
}

// -----

func.func @f(%x: tensor<f32>, %p: tensor<i1>) {
  // expected-error@+1 {{has 0 returned values; expected 1}}
  %0 = "tf_device.cluster"() ({ tf_device.return }) : () -> tensor<f32>
  return
}

// -----

func.func @f(%x: tensor<f32>, %p: tensor<i1>) {
  // expected-error@+1 {{groups of 2}}
  tf_device.replicate([%x] as %y: tensor<f32>) {n = 2 : i32} {}
  return
}

// -----

func.func @f(%x: tensor<f32>, %p: tensor<i1>) {
  // expected-error@+1 {{casts tensor<f32> to tensor<1xf32>}}
  %0 = tensor.cast %x : tensor<f32> to tensor<1xf32>
  return
}

// -----

func.func @f(%x: tensor<f32>, %p: tensor<i1>) {
  // expected-error@+1 {{passes tensor<f32> to an argument of type tensor<i1>}}
  cf.br ^next(%x : tensor<f32>)
  ^next(%y: tensor<i1>):
  return
}

// -----

func.func @f(%x: tensor<f32>, %p: tensor<i1>) {
  // expected-error@+1 {{must stand directly inside 'tf_executor.graph'}}
  %0 = tf_executor.island {}
  return
}

// -----

func.func @f(%x: tensor<f32>, %p: tensor<i1>) {
  tf_executor.graph {
    // expected-error@+1 {{must be inside an island}}
    "tf.NoOp"() : () -> ()
  }
  return
}

// -----

func.func @f(%x: tensor<f32>, %p: tensor<i1>) {
  tf_executor.graph {
    // expected-error@+1 {{has a predicate of type tensor<f32>}}
    %0:2 = tf_executor.LoopCond %x : tensor<f32>
  }
  return
}

// -----

func.func @f(%x: tensor<f32>, %p: tensor<i1>) {
  tf_executor.graph {
    // expected-error@+1 {{cannot pass tensor<f32> on as tensor<!tf_type.f32ref>}}
    %0:2 = tf_executor.Exit %x : (tensor<f32>) -> (tensor<!tf_type.f32ref>, !tf_executor.control)
  }
  return
}

// -----

func.func @f(%x: tensor<f32>, %p: tensor<i1>) {
  tf_executor.graph {
    // expected-error@+1 {{must give its token to one sink}}
    %0:3 = tf_executor.NextIteration.Source : tensor<f32>
  }
  return
}

// -----

func.func @f(%x: tensor<f32>, %p: tensor<i1>) {
  tf_executor.graph {
    %0 = tf_executor.island {}
    // expected-error@+1 {{takes data after a control token}}
    tf_executor.fetch %0, %x : !tf_executor.control, tensor<f32>
  }
  return
}
