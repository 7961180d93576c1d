// RUN: tensel opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect --legalize-arrays

func.func @missing(%x: tensor<2xf32>) {
  // expected-error @+1 {{ops that are not supported: tf.Frobnicate, tf.Twiddle}}
  "tf.Frobnicate"(%x) : (tensor<2xf32>) -> ()
  "tf.Twiddle"(%x) : (tensor<2xf32>) -> ()
  "tf.Frobnicate"(%x) : (tensor<2xf32>) -> ()
  return
}

// -----

func.func @shapes(%x: tensor<2xf32>, %y: tensor<3xf32>) {
  // expected-error @+1 {{'tfl.add' cannot broadcast [2] against [3]}}
  %0 = "tfl.add"(%x, %y) : (tensor<2xf32>, tensor<3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @unknown_shape(%x: tensor<6xf32>, %shape: tensor<2xi32>) {
  // expected-error @+1 {{needs operand 1 to follow from constants and shapes}}
  %0 = "tfl.reshape"(%x, %shape) : (tensor<6xf32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @growing(%x: tensor<2xf32>, %again: tensor<i1>) {
  // expected-error @+1 {{changes value 0 from tensor<2xf32> to tensor<4xf32> between trips}}
  %0 = "tfl.while"(%x) ({
  ^bb0(%y: tensor<?xf32>):
    "tfl.yield"(%again) : (tensor<i1>) -> ()
  }, {
  ^bb0(%y: tensor<?xf32>):
    %1 = "tfl.concatenation"(%y, %y) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    "tfl.yield"(%1) : (tensor<?xf32>) -> ()
  }) : (tensor<2xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @recursive() {
  // expected-error @+1 {{is recursive}}
  call @recursive() : () -> ()
  return
}
