// RUN: tensel opt %s --legalize-tflite | FileCheck %s

!list = tensor<4x2xf32>
!part = tensor<?x2xf32>
!one = tensor<1xi32>
!two = tensor<2xi32>

// CHECK-LABEL: @set_entry
// CHECK: %[[LIST:.*]] = stablehlo.dynamic_update_slice %arg0, %arg1
// CHECK-NEXT: return %[[LIST]] : tensor<4x2xf32>
func.func @set_entry(%list: !list, %entry: tensor<1x2xf32>, %i: tensor<i32>) -> !list {
  %step = "tfl.pseudo_const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %shape = "tfl.pseudo_const"() {value = dense<1> : !one} : () -> !one
  %zero = "tfl.pseudo_const"() {value = dense<0> : !one} : () -> !one
  %all = "tfl.pseudo_const"() {value = dense<-1> : !one} : () -> !one
  %origin = "tfl.pseudo_const"() {value = dense<0> : !two} : () -> !two
  %rest = "tfl.pseudo_const"() {value = dense<-1> : !two} : () -> !two
  %next = tfl.add %i, %step : tensor<i32>
  %0 = "tfl.reshape"(%i, %shape) : (tensor<i32>, !one) -> !one
  %1 = "tfl.reshape"(%next, %shape) : (tensor<i32>, !one) -> !one
  %size = "tfl.concatenation"(%0, %all) {axis = 0 : i32} : (!one, !one) -> !two
  %begin = "tfl.concatenation"(%1, %zero) {axis = 0 : i32} : (!one, !one) -> !two
  %before = "tfl.slice"(%list, %origin, %size) : (!list, !two, !two) -> !part
  %after = "tfl.slice"(%list, %begin, %rest) : (!list, !two, !two) -> !part
  %2 = "tfl.concatenation"(%before, %entry, %after) {axis = 0 : i32} : (!part, tensor<1x2xf32>, !part) -> !list
  return %2 : !list
}
