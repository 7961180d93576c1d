// RUN: tensel run %s | FileCheck %s
// RUN: tensel opt %s --tf-structure-branches -o %t.mlir
// RUN: tensel run %t.mlir --engine reference | FileCheck %s
// RUN: not grep cf.br %t.mlir

// 6 reaches 1 in 8 steps and 7 in 16. Doubling 1 until it passes those gives 16 and 32.
// CHECK: result0{{.*}} 16
// CHECK: result1{{.*}} 32
!n = tensor<i32>
ml_program.func private @steps(%start: !n) -> !n {
  %zero = stablehlo.constant dense<0> : !n
  %one = stablehlo.constant dense<1> : !n
  %two = stablehlo.constant dense<2> : !n
  cf.br ^test(%start, %zero : !n, !n)
^test(%x: !n, %count: !n):
  %counted = stablehlo.add %count, %one : !n
  %done = "tf.Equal"(%x, %one) : (!n, !n) -> tensor<i1>
  %ends = tensor.extract %done[] : tensor<i1>
  cf.cond_br %ends, ^double(%one : !n), ^step
^step:
  %half = "tf.Div"(%x, %two) : (!n, !n) -> !n
  %rest = "tf.Mod"(%x, %two) : (!n, !n) -> !n
  %flag = "tf.Equal"(%rest, %one) : (!n, !n) -> tensor<i1>
  %is_odd = tensor.extract %flag[] : tensor<i1>
  cf.cond_br %is_odd, ^odd, ^next(%half : !n)
^odd:
  %grown = "tf.AddN"(%x, %x, %x, %one) : (!n, !n, !n, !n) -> !n
  cf.br ^next(%grown : !n)
^next(%y: !n):
  cf.br ^test(%y, %counted : !n, !n)
^double(%power: !n):
  %twice = stablehlo.add %power, %power : !n
  %small = "tf.LessEqual"(%twice, %count) : (!n, !n) -> tensor<i1>
  %again = tensor.extract %small[] : tensor<i1>
  cf.cond_br %again, ^double(%twice : !n), ^end
^end:
  ml_program.return %twice : !n
}

func.func @main() -> (!n, !n) {
  %six = stablehlo.constant dense<6> : !n
  %seven = stablehlo.constant dense<7> : !n
  %a = call @steps(%six) : (!n) -> !n
  %b = call @steps(%seven) : (!n) -> !n
  %flag = "tf.Less"(%a, %b) : (!n, !n) -> tensor<i1>
  %ordered = tensor.extract %flag[] : tensor<i1>
  cf.cond_br %ordered, ^kept, ^swapped
^kept:
  return %a, %b : !n, !n
^swapped:
  return %b, %a : !n, !n
}
