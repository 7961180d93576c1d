// For any length, as jax2tf exports a function.
func.func public @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %square = stablehlo.multiply %x, %x : tensor<?xf32>
  %sum = stablehlo.add %square, %x : tensor<?xf32>
  return %sum : tensor<?xf32>
}
