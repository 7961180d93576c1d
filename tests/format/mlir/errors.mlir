// RUN: tensel opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect

// expected-error @+1 {{%y is not defined}}
func.func @f(%x: tensor<f32>) { %0 = stablehlo.abs %y : tensor<f32>
  return
}

// -----

// expected-error @+1 {{%x is defined twice}}
func.func @f(%x: tensor<f32>) { %x = stablehlo.abs %x : tensor<f32>
  return
}

// -----

// expected-error @+1 {{%x is used as tensor<f64>, but its type is tensor<f32>}}
func.func @f(%x: tensor<f32>) { %0 = stablehlo.abs %x : tensor<f64>
  return
}

// -----

// expected-error @+1 {{%x has no result #1}}
func.func @f(%x: tensor<f32>) { %0 = stablehlo.abs %x#1 : tensor<f32>
  return
}

// -----

// expected-error @+1 {{has 1 results here, but 2 are named}}
func.func @f(%x: tensor<f32>) { %0:2 = stablehlo.abs %x : tensor<f32>
  return
}

// -----

// expected-error @+1 {{expected ':', found 'return'}}
func.func @f(%x: tensor<f32>) { %0 = stablehlo.abs %x
  return
}

// -----

// expected-error @+1 {{there is no op 'stablehlo.absolute'}}
func.func @f(%x: tensor<f32>) { %0 = stablehlo.absolute %x : tensor<f32>
  return
}

// -----

// expected-error @+1 {{has only the generic form}}
func.func @f(%x: tensor<f32>) { %0 = stablehlo.sort %x : tensor<f32>
  return
}

// -----

// expected-error @+1 {{only its generic form can be read}}
func.func @f(%x: tensor<f32>) { %0 = my.op %x : tensor<f32>
  return
}

// -----

// expected-error @+1 {{expected one of EQ, NE}}
func.func @f(%x: tensor<f32>) { %0 = stablehlo.compare LESS, %x, %x
  return
}

// -----

// expected-error @+1 {{'applies' takes a commutative op}}
func.func @f(%x: tensor<f32>) { %0 = stablehlo.reduce(%x init: %x) applies stablehlo.divide
  return
}

// -----

// expected-error @+1 {{has 1 operands, but types for 0}}
func.func @f(%x: tensor<f32>) { "my.op"(%x) : () -> ()
  return
}

// -----

// expected-error @+1 {{the block ^nowhere is not defined}}
func.func @f(%x: tensor<f32>) { "my.jump"()[^nowhere] : () -> ()
  return
}

// -----

// expected-error @+1 {{the attribute 'a' is given twice}}
"my.op"() {a, a} : () -> ()

// -----

// expected-error @+1 {{the alias #nowhere is not defined}}
"my.op"() : () -> () loc(#nowhere)

// -----

// expected-error @+1 {{out of range for i8}}
"my.op"() {a = 256 : i8} : () -> ()

// -----

// expected-error @+1 {{out of range for ui8}}
"my.op"() {a = -1 : ui8} : () -> ()

// -----

// expected-error @+1 {{does not fit in 64 bits}}
"my.op"() {a = 18446744073709551616} : () -> ()

// -----

// expected-error @+1 {{expected a float, found an integer}}
"my.op"() {a = 1 : f32} : () -> ()

// -----

// expected-error @+1 {{not closed on its line}}
"my.op"() {a = "open} : () -> ()

// -----

// expected-error @+1 {{unknown escape}}
"my.op"() {a = "\q"} : () -> ()

// -----

// expected-error @+1 {{has size 3, but this list is shorter}}
"my.op"() {a = dense<[1, 2]> : tensor<3xi8>} : () -> ()

// -----

// expected-error @+1 {{but this list is shorter}}
"my.op"() {a = dense<[1, 2]> : tensor<99999999999999xi8>} : () -> ()

// -----

// expected-error @+1 {{expected a tensor type of static shape}}
"my.op"() {a = dense<1> : tensor<?xi8>} : () -> ()

// -----

// expected-error @+1 {{3 bytes are not the elements of tensor<2xi16>}}
"my.op"() {a = dense<"0x010203"> : tensor<2xi16>} : () -> ()

// -----

// expected-error @+1 {{pairs of hexadecimal digits}}
"my.op"() {a = dense<"0x0G"> : tensor<1xi8>} : () -> ()

// -----

// expected-error @+1 {{the 1 bytes of the resource 'w'}}
"my.op"() {a = dense_resource<w> : tensor<2xi8>} : () -> ()
{-# dialect_resources: {builtin: {w: "0x0100000007"}} #-}

// -----

// expected-error @+1 {{at most 32 dimensions}}
"my.op"() {a = tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>} : () -> ()

// -----

// expected-error @+1 {{cannot have elements of type tuple<>}}
"my.op"() {a = tensor<tuple<>>} : () -> ()

// -----

// expected-error @+1 {{needs scales that are positive}}
"my.op"() {a = !quant.uniform<i8:f32, 0.0>} : () -> ()

// -----

// expected-error @+1 {{needs a range}}
"my.op"() {a = !quant.uniform<i8<-200:5>:f32, 1.0>} : () -> ()

// -----

// expected-error @+1 {{there is no type !stablehlo.ticket}}
"my.op"() {a = !stablehlo.ticket} : () -> ()

// -----

// expected-error @+1 {{not balanced}}
"my.op"() {a = #my.thing<(]>} : () -> ()

// -----

// expected-error @+1 {{expected a field of #stablehlo.dot}}
"my.op"() {a = #stablehlo.dot<lhs = [0]>} : () -> ()

// -----

// expected-error @+1 {{lacks its field 'type'}}
"my.op"() {a = #stablehlo.channel_handle<handle = 1>} : () -> ()

// -----

// expected-error @+1 {{lacks the spatial dimension 0}}
"my.op"() {a = #stablehlo.conv<[b, 1, f]x[0, i, o]->[b, 0, f]>} : () -> ()
