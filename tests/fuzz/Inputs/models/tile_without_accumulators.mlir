func.func @main(%x: tensor<4x32xf32>) -> tensor<4x32xf32> {
  %0 = stablehlo.add %x, %x : tensor<4x32xf32>
  return %0 : tensor<4x32xf32>
}
