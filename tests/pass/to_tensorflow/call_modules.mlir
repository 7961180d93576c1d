// RUN: tensel opt %s --stablehlo-replace-stablehlo-ops-in-main-function-with-xla-call-module-ops | FileCheck %s
// RUN: tensel opt %s --tf-stablehlo-replace-stablehlo-ops-in-main-function-with-xla-call-module-ops=platforms=CPU \
// RUN:   | FileCheck %s --check-prefix=ONE

// CHECK:      func.func private @_stablehlo_main_2(%arg0: tensor<i32>, %arg1: tensor<f32>)
// CHECK-NEXT:   stablehlo.sine %arg1
// ONE:        func.func private @_stablehlo_main_2(%arg0: tensor<f32>)

// The small constant is copied. The large one, and the assertion on it, join the run that needs it.
// CHECK:      func.func private @_stablehlo_main_1(%arg0: tensor<i32>, %arg1: tensor<f32>)
// CHECK-NEXT:   stablehlo.constant dense<2.0
// CHECK-NEXT:   stablehlo.multiply
// CHECK-NEXT:   return
// CHECK:      func.func private @_stablehlo_main_0(%arg0: tensor<i32>, %arg1: tensor<f32>)
// CHECK-DAG:    stablehlo.constant dense<2.0
// CHECK-DAG:    stablehlo.constant dense<3.0
// CHECK:        @shape_assertion
// CHECK:        stablehlo.add

// CHECK:      func.func @main
// CHECK-NEXT:   %0 = "tf.XlaCallModule"(%arg0) {{.*}}platforms = ["CPU", "TPU"]{{.*}}@_stablehlo_main_1
// CHECK-NEXT:   %1 = "tf.PartitionedCall"(%0)
// CHECK-NEXT:   %2 = "tf.PartitionedCall"(%1)
// CHECK-NEXT:   %3:2 = "tf.XlaCallModule"(%2) <{Sout = [#tf_type.shape<>, #tf_type.shape<20>]{{.*}}@_stablehlo_main_0
// CHECK-NEXT:   return %3#0, %3#1
func.func @main(%x: tensor<f32>) -> (tensor<f32>, tensor<20xf32>) {
  %small = stablehlo.constant dense<2.0> : tensor<f32>
  %large = stablehlo.constant dense<3.0> : tensor<20xf32>
  %finite = stablehlo.is_finite %large : (tensor<20xf32>) -> tensor<20xi1>
  stablehlo.custom_call @shape_assertion(%finite) {has_side_effect = true} : (tensor<20xi1>) -> ()
  %0 = stablehlo.multiply %x, %small : tensor<f32>
  %1 = "tf.PartitionedCall"(%0) {f = @wrapped} : (tensor<f32>) -> tensor<f32>
  %2 = "tf.PartitionedCall"(%1) {f = @exempt} : (tensor<f32>) -> tensor<f32>
  %3 = stablehlo.add %2, %small : tensor<f32>
  %4 = stablehlo.negate %large : tensor<20xf32>
  return %3, %4 : tensor<f32>, tensor<20xf32>
}

// CHECK:      func.func private @wrapped
// CHECK-NEXT:   "tf.XlaCallModule"(%arg0) {{.*}}@_stablehlo_main_2
func.func private @wrapped(%x: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.sine %x : tensor<f32>
  return %0 : tensor<f32>
}

// CHECK:      func.func private @exempt
// CHECK-NEXT:   stablehlo.cosine
func.func private @exempt(%x: tensor<f32>) -> tensor<f32> attributes {_no_xla_call_module} {
  %0 = stablehlo.cosine %x : tensor<f32>
  return %0 : tensor<f32>
}
