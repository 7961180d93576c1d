func.func @main() -> tensor<2xi32> {
  %x = stablehlo.constant dense<[0, 1]> : tensor<2xi32>
  %outer = stablehlo.constant dense<7> : tensor<i32>
  %0 = "stablehlo.map"(%x) ({
  ^bb0(%i: tensor<i32>):
    %sum = stablehlo.add %i, %outer : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) {dimensions = array<i64: 0>} : (tensor<2xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
