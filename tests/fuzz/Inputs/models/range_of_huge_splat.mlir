!huge = tensor<1000000000000xf32>
!twice = tensor<2000000000000xf32>
func.func @main(%x: !huge) -> !twice {
  %least = stablehlo.constant dense<4.0> : !huge
  %0 = stablehlo.concatenate %x, %least, dim = 0 : (!huge, !huge) -> !twice
  return %0 : !twice
}
