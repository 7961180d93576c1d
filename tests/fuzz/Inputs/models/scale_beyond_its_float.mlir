func.func @main(%x: tensor<2xf8E4M3FN>) -> tensor<2xf8E4M3FN> {
  %0 = "quantization.const_fake_quant"(%x) {max = 2.0e+9, min = -1.0, num_bits = 4} : (tensor<2xf8E4M3FN>) -> tensor<2xf8E4M3FN>
  return %0 : tensor<2xf8E4M3FN>
}
