func.func @main(%x: tensor<3xf32>) -> tensor<?xf32> {
  %0 = "nobody.knows"(%x) : (tensor<3xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
