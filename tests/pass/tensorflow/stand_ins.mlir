// RUN: tensel run %s | FileCheck %s

// The detector's body is a dummy, so its fused op runs: the second box overlaps the better first one.
// CHECK: result0{{.*}}[0.9, 0.6, 0]
// CHECK: result1{{.*}} [2]
// An embedding whose body has an unknown op is looked up, and one with a body that runs keeps it.
// CHECK: result2{{.*}}[3, 4]
// CHECK: result3{{.*}}[-1, -2]
!any = tensor<*xf32>
func.func private @detect(%boxes: !any, %scores: !any, %anchors: !any) -> (!any, !any, !any, !any) attributes {
  tf._implements = #tf_type.func<@TFLite_Detection_PostProcess, {
    max_detections = 3, max_classes_per_detection = 1, num_classes = 1, use_regular_nms = false,
    nms_score_threshold = 0.1 : f32, nms_iou_threshold = 0.5 : f32,
    y_scale = 1.0 : f32, x_scale = 1.0 : f32, h_scale = 1.0 : f32, w_scale = 1.0 : f32}>} {
  %dummy = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> !any
  return %dummy, %dummy, %dummy, %dummy : !any, !any, !any, !any
}

func.func private @unknown(%table: !any, %rows: tensor<1xi32>) -> !any attributes {tf._implements = "embedding_matmul"} {
  %y = "tf.Mystery"(%table, %rows) : (!any, tensor<1xi32>) -> !any
  return %y : !any
}

func.func private @known(%table: !any, %rows: tensor<1xi32>) -> !any attributes {tf._implements = "embedding_matmul"} {
  %y = "tf.Neg"(%table) : (!any) -> !any
  return %y : !any
}

func.func @main() -> (!any, !any, !any, !any) {
  %boxes = "tf.Const"() {value = dense<0.0> : tensor<1x3x4xf32>} : () -> !any
  %scores = "tf.Const"() {value = dense<[[[0.9], [0.8], [0.6]]]> : tensor<1x3x1xf32>} : () -> !any
  %anchors = "tf.Const"() {value = dense<[[0.0, 0.0, 1.0, 1.0], [0.0, 0.1, 1.0, 1.0], [5.0, 5.0, 1.0, 1.0]]> : tensor<3x4xf32>} : () -> !any
  %found:4 = call @detect(%boxes, %scores, %anchors) : (!any, !any, !any) -> (!any, !any, !any, !any)
  %table = "tf.Const"() {value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>} : () -> !any
  %rows = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %row = call @unknown(%table, %rows) : (!any, tensor<1xi32>) -> !any
  %negated = call @known(%table, %rows) : (!any, tensor<1xi32>) -> !any
  return %found#2, %found#3, %row, %negated : !any, !any, !any, !any
}
