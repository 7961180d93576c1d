func.func @main(%x: tensor<2x!quant.uniform<i8:f32, 1.0:300>>) {
  return
}
