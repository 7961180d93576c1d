// RUN: tensel run %s
// RUN: tensel run %s --engine reference --no-fold

// Each optimizer takes two steps from the same start. The expected weights are TensorFlow 2.19.1's.

!f = tensor<f32>
!x = tensor<3xf32>
!v = tensor<!tf_type.resource<tensor<3xf32>>>

func.func private @reset(%w: !v, %a: !v, %b: !v, %c: !v) {
  %w0 = "tf.Const"() {value = dense<[1.0, -2.0, 0.05]> : !x} : () -> !x
  "tf.AssignVariableOp"(%w, %w0) : (!v, !x) -> ()
  %a0 = "tf.Const"() {value = dense<[0.5, 0.25, 2.0]> : !x} : () -> !x
  "tf.AssignVariableOp"(%a, %a0) : (!v, !x) -> ()
  %b0 = "tf.Const"() {value = dense<[1.5, 0.75, 4.5]> : !x} : () -> !x
  "tf.AssignVariableOp"(%b, %b0) : (!v, !x) -> ()
  %c0 = "tf.Const"() {value = dense<[2.0, 0.125, 0.5]> : !x} : () -> !x
  "tf.AssignVariableOp"(%c, %c0) : (!v, !x) -> ()
  return
}

func.func @main() {
  %w = "tf.VarHandleOp"() {shared_name = "w"} : () -> !v
  %a = "tf.VarHandleOp"() {shared_name = "a"} : () -> !v
  %b = "tf.VarHandleOp"() {shared_name = "b"} : () -> !v
  %c = "tf.VarHandleOp"() {shared_name = "c"} : () -> !v
  %grad = "tf.Const"() {value = dense<[0.5, -1.5, 0.25]> : !x} : () -> !x
  %lr = "tf.Const"() {value = dense<0.125> : !f} : () -> !f
  %momentum = "tf.Const"() {value = dense<0.75> : !f} : () -> !f
  %beta1 = "tf.Const"() {value = dense<0.875> : !f} : () -> !f
  %beta2 = "tf.Const"() {value = dense<0.9375> : !f} : () -> !f
  %beta1_power = "tf.Const"() {value = dense<0.5> : !f} : () -> !f
  %beta2_power = "tf.Const"() {value = dense<0.25> : !f} : () -> !f
  %epsilon = "tf.Const"() {value = dense<0.0625> : !f} : () -> !f
  %rho = "tf.Const"() {value = dense<0.625> : !f} : () -> !f
  %l1 = "tf.Const"() {value = dense<0.375> : !f} : () -> !f
  %l2 = "tf.Const"() {value = dense<0.1875> : !f} : () -> !f
  %l2_shrinkage = "tf.Const"() {value = dense<0.3125> : !f} : () -> !f
  %lr_power = "tf.Const"() {value = dense<-0.5> : !f} : () -> !f

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyGradientDescent"(%w, %lr, %grad) : (!v, !f, !x) -> ()
  "tf.ResourceApplyGradientDescent"(%w, %lr, %grad) : (!v, !f, !x) -> ()
  %w0 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w0, dense<[0.875, -1.625, -0.0125]> : !x

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyMomentum"(%w, %a, %lr, %grad, %momentum) : (!v, !v, !f, !x, !f) -> ()
  "tf.ResourceApplyMomentum"(%w, %a, %lr, %grad, %momentum) : (!v, !v, !f, !x, !f) -> ()
  %w1 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w1, dense<[0.7460938, -1.525391, -0.3640625]> : !x

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyMomentum"(%w, %a, %lr, %grad, %momentum) {use_nesterov = true} : (!v, !v, !f, !x, !f) -> ()
  "tf.ResourceApplyMomentum"(%w, %a, %lr, %grad, %momentum) {use_nesterov = true} : (!v, !v, !f, !x, !f) -> ()
  %w2 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w2, dense<[0.6845703, -1.269043, -0.3230469]> : !x

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyKerasMomentum"(%w, %a, %lr, %grad, %momentum) {use_nesterov = true} : (!v, !v, !f, !x, !f) -> ()
  "tf.ResourceApplyKerasMomentum"(%w, %a, %lr, %grad, %momentum) {use_nesterov = true} : (!v, !v, !f, !x, !f) -> ()
  %w3 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w3, dense<[1.238281, -0.9921875, 1.891797]> : !x

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyAdam"(%w, %a, %b, %beta1_power, %beta2_power, %lr, %beta1, %beta2, %epsilon, %grad) : (!v, !v, !v, !f, !f, !f, !f, !f, !f, !x) -> ()
  "tf.ResourceApplyAdam"(%w, %a, %b, %beta1_power, %beta2_power, %lr, %beta1, %beta2, %epsilon, %grad) : (!v, !v, !v, !f, !f, !f, !f, !f, !f, !x) -> ()
  %w4 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w4, dense<[0.8252812, -1.973157, -0.299785]> : !x

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyAdam"(%w, %a, %b, %beta1_power, %beta2_power, %lr, %beta1, %beta2, %epsilon, %grad) {use_nesterov = true} : (!v, !v, !v, !f, !f, !f, !f, !f, !f, !x) -> ()
  "tf.ResourceApplyAdam"(%w, %a, %b, %beta1_power, %beta2_power, %lr, %beta1, %beta2, %epsilon, %grad) {use_nesterov = true} : (!v, !v, !v, !f, !f, !f, !f, !f, !f, !x) -> ()
  %w5 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w5, dense<[0.8252812, -1.895633, -0.2625525]> : !x

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyAdamWithAmsgrad"(%w, %a, %b, %c, %beta1_power, %beta2_power, %lr, %beta1, %beta2, %epsilon, %grad) : (!v, !v, !v, !v, !f, !f, !f, !f, !f, !f, !x) -> ()
  "tf.ResourceApplyAdamWithAmsgrad"(%w, %a, %b, %c, %beta1_power, %beta2_power, %lr, %beta1, %beta2, %epsilon, %grad) : (!v, !v, !v, !v, !f, !f, !f, !f, !f, !f, !x) -> ()
  %w6 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w6, dense<[0.8533864, -1.973157, -0.2946962]> : !x

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyAdaMax"(%w, %a, %b, %beta1_power, %lr, %beta1, %beta2, %epsilon, %grad) : (!v, !v, !v, !f, !f, !f, !f, !f, !x) -> ()
  "tf.ResourceApplyAdaMax"(%w, %a, %b, %beta1_power, %lr, %beta1, %beta2, %epsilon, %grad) : (!v, !v, !v, !f, !f, !f, !f, !f, !x) -> ()
  %w7 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w7, dense<[0.8243703, -1.979375, -0.1529451]> : !x

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyAdadelta"(%w, %a, %b, %lr, %rho, %epsilon, %grad) : (!v, !v, !v, !f, !f, !f, !x) -> ()
  "tf.ResourceApplyAdadelta"(%w, %a, %b, %lr, %rho, %epsilon, %grad) : (!v, !v, !v, !f, !f, !f, !x) -> ()
  %w8 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w8, dense<[0.7740877, -1.671686, -0.06495638]> : !x

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyAdagrad"(%w, %a, %lr, %grad) : (!v, !v, !f, !x) -> ()
  "tf.ResourceApplyAdagrad"(%w, %a, %lr, %grad) : (!v, !v, !f, !x) -> ()
  %w9 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w9, dense<[0.8653312, -1.795384, 0.006802969]> : !x

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyAdagradV2"(%w, %a, %lr, %epsilon, %grad) {update_slots = false} : (!v, !v, !f, !f, !x) -> ()
  "tf.ResourceApplyAdagradV2"(%w, %a, %lr, %epsilon, %grad) {update_slots = false} : (!v, !v, !f, !f, !x) -> ()
  %w10 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w10, dense<[0.8375794, -1.333333, 0.007676288]> : !x

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyRMSProp"(%w, %a, %b, %lr, %rho, %momentum, %epsilon, %grad) : (!v, !v, !v, !f, !f, !f, !f, !x) -> ()
  "tf.ResourceApplyRMSProp"(%w, %a, %b, %lr, %rho, %momentum, %epsilon, %grad) : (!v, !v, !v, !f, !f, !f, !f, !x) -> ()
  %w11 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w11, dense<[-1.226092, -2.514524, -5.936843]> : !x

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyCenteredRMSProp"(%w, %a, %b, %c, %lr, %rho, %momentum, %epsilon, %grad) : (!v, !v, !v, !v, !f, !f, !f, !f, !x) -> ()
  "tf.ResourceApplyCenteredRMSProp"(%w, %a, %b, %c, %lr, %rho, %momentum, %epsilon, %grad) : (!v, !v, !v, !v, !f, !f, !f, !f, !x) -> ()
  %w12 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w12, dense<[-1.828287, -1.68365, -0.6900228]> : !x

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyProximalGradientDescent"(%w, %lr, %l1, %l2, %grad) : (!v, !f, !f, !f, !x) -> ()
  "tf.ResourceApplyProximalGradientDescent"(%w, %lr, %l1, %l2, %grad) : (!v, !f, !f, !f, !x) -> ()
  %w13 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w13, dense<[0.7434298, -1.456675, -0.0]> : !x

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyProximalAdagrad"(%w, %a, %lr, %l1, %l2, %grad) : (!v, !v, !f, !f, !f, !x) -> ()
  "tf.ResourceApplyProximalAdagrad"(%w, %a, %lr, %l1, %l2, %grad) : (!v, !v, !f, !f, !f, !x) -> ()
  %w14 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w14, dense<[0.7243309, -1.698912, -0.0]> : !x

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyFtrl"(%w, %a, %b, %grad, %lr, %l1, %l2, %lr_power) : (!v, !v, !v, !x, !f, !f, !f, !f) -> ()
  "tf.ResourceApplyFtrl"(%w, %a, %b, %grad, %lr, %l1, %l2, %lr_power) : (!v, !v, !v, !x, !f, !f, !f, !f) -> ()
  %w15 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w15, dense<[-0.1081256, -1.157571, -0.3887889]> : !x

  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceApplyFtrlV2"(%w, %a, %b, %grad, %lr, %l1, %l2, %l2_shrinkage, %lr_power) {multiply_linear_by_lr = true} : (!v, !v, !v, !x, !f, !f, !f, !f, !f) -> ()
  "tf.ResourceApplyFtrlV2"(%w, %a, %b, %grad, %lr, %l1, %l2, %l2_shrinkage, %lr_power) {multiply_linear_by_lr = true} : (!v, !v, !v, !x, !f, !f, !f, !f, !f) -> ()
  %w16 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w16, dense<[-1.514137, -1.41034, -2.88938]> : !x

  %places = "tf.Const"() {value = dense<[2, 0, 2]> : tensor<3xi32>} : () -> tensor<3xi32>
  call @reset(%w, %a, %b, %c) : (!v, !v, !v, !v) -> ()
  "tf.ResourceScatterUpdate"(%w, %places, %lr) : (!v, tensor<3xi32>, !f) -> ()
  %w17 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w17, dense<[0.125, -2.0, 0.125]> : !x
  "tf.ResourceScatterAdd"(%w, %places, %grad) : (!v, tensor<3xi32>, !x) -> ()
  %w18 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w18, dense<[-1.375, -2.0, 0.875]> : !x
  "tf.ResourceScatterMul"(%w, %places, %grad) : (!v, tensor<3xi32>, !x) -> ()
  %w19 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w19, dense<[2.0625, -2.0, 0.109375]> : !x
  "tf.ResourceScatterSub"(%w, %places, %rho) : (!v, tensor<3xi32>, !f) -> ()
  %w20 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w20, dense<[1.4375, -2.0, -1.140625]> : !x
  "tf.ResourceScatterDiv"(%w, %places, %grad) : (!v, tensor<3xi32>, !x) -> ()
  %w21 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w21, dense<[-0.9583333, -2.0, -9.125]> : !x
  "tf.ResourceScatterMin"(%w, %places, %grad) : (!v, tensor<3xi32>, !x) -> ()
  %w22 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w22, dense<[-1.5, -2.0, -9.125]> : !x
  "tf.ResourceScatterMax"(%w, %places, %lr_power) : (!v, tensor<3xi32>, !f) -> ()
  %w23 = "tf.ReadVariableOp"(%w) : (!v) -> !x
  check.expect_almost_eq_const %w23, dense<[-0.5, -2.0, -0.5]> : !x
  return
}
