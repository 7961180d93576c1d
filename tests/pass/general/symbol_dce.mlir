// RUN: tensel opt %s --allow-unregistered-dialect --symbol-dce | FileCheck %s --implicit-check-not=@unreached

// CHECK: func.func @main
// CHECK: func.func private @in_a_list
// CHECK: func.func private @in_text
func.func @main() {
  "other.op"() {bodies = [{then = @in_a_list}], text = #other.function<@in_text, 1>} : () -> ()
  return
}
func.func private @in_a_list()
func.func private @in_text()
func.func private @unreached_a() {
  call @unreached_b() : () -> ()
  return
}
func.func private @unreached_b() {
  call @unreached_a() : () -> ()
  return
}
