// RUN: tensel opt %s --verify-diagnostics

func.func @partly_known(%x0: tensor<?x3xf32>, %x1: tensor<2x?xf32>) {
  %0 = "stablehlo.multiply"(%x0, %x1) : (tensor<?x3xf32>, tensor<2x?xf32>) -> tensor<2x3xf32>
  return
}

func.func @shapes(%x0: tensor<?x3xf32>, %x1: tensor<2x4xf32>) {
  // expected-error @+1 {{has an operand of shape [2, 4]; expected [?, 3]}}
  %0 = "stablehlo.multiply"(%x0, %x1) : (tensor<?x3xf32>, tensor<2x4xf32>) -> tensor<2x3xf32>
  return
}

func.func @elements(%x0: tensor<2xf32>, %x1: tensor<2xf16>) {
  // expected-error @+1 {{has an operand of element type f16; expected f32}}
  %0 = "stablehlo.maximum"(%x0, %x1) : (tensor<2xf32>, tensor<2xf16>) -> tensor<2xf32>
  return
}

func.func @within_bound(%x0: tensor<?xf32, #stablehlo.bounds<4>>) {
  %0 = "stablehlo.negate"(%x0) : (tensor<?xf32, #stablehlo.bounds<4>>) -> tensor<4xf32>
  return
}

func.func @beyond_bound(%x0: tensor<?xf32, #stablehlo.bounds<4>>) {
  // expected-error @+1 {{expected tensor<?xf32, #stablehlo.bounds<4>>}}
  %0 = "stablehlo.negate"(%x0) : (tensor<?xf32, #stablehlo.bounds<4>>) -> tensor<5xf32>
  return
}

func.func @magnitude(%x0: tensor<2xcomplex<f64>>) {
  // expected-error @+1 {{expected tensor<2xf64>}}
  %0 = "stablehlo.abs"(%x0) : (tensor<2xcomplex<f64>>) -> tensor<2xf32>
  return
}

func.func @parts(%x0: tensor<2xf32>, %x1: tensor<2xf32>) {
  // expected-error @+1 {{expected tensor<2xcomplex<f32>>}}
  %0 = "stablehlo.complex"(%x0, %x1) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xcomplex<f64>>
  return
}

func.func @scalar_condition(%x0: tensor<i1>, %x1: tensor<2xi8>, %x2: tensor<2xi8>) {
  %0 = "stablehlo.select"(%x0, %x1, %x2) : (tensor<i1>, tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  return
}

func.func @scalar_choice(%x0: tensor<2xi1>, %x1: tensor<i8>, %x2: tensor<2xi8>) {
  // expected-error @+1 {{has an operand of shape []; expected [2]}}
  %0 = "stablehlo.select"(%x0, %x1, %x2) : (tensor<2xi1>, tensor<i8>, tensor<2xi8>) -> tensor<2xi8>
  return
}

func.func @limits(%x0: tensor<f32>, %x1: tensor<2xf32>, %x2: tensor<3xf32>) {
  // expected-error @+1 {{has an operand of shape [3]; expected [2]}}
  %0 = "stablehlo.clamp"(%x0, %x1, %x2) : (tensor<f32>, tensor<2xf32>, tensor<3xf32>) -> tensor<2xf32>
  return
}
