// RUN: tensel opt %s --allow-unregistered-dialect | FileCheck %s
// RUN: tensel opt %s --allow-unregistered-dialect | tensel opt - --allow-unregistered-dialect | FileCheck %s

// CHECK: {a = 255 : ui8, b = -1 : i8, c = true, d = -9223372036854775808 : i64, e = 16 : index, f = [1, 2 : i32, 2.500000e+00]}
"my.integers"() {f = [1, 2 : i32, 2.5], e = 0x10 : index, a = 255 : ui8, b = 255 : i8, c = 1 : i1, d = -9223372036854775808} : () -> ()

// Six digits where they read back, else all; bits for what has no decimal form with a point.
// CHECK: [1.000000e-01 : f32, 9.99999974E-6 : f32, 3.14159274 : f32, 0.00123456784 : f32, 0x4B7FFFFF : f32, -0.000000e+00 : f16, 0xFF80 : bf16, 0x7FF8000000000000 : f64, 0.30000000000000004]
"my.floats"() {a = [0.1 : f32, 1.0e-5 : f32, 3.14159265 : f32, 0.00123456789 : f32, 16777215.0 : f32, -0. : f16, 0xFF80 : bf16, 0x7FF8000000000000 : f64, 0.30000000000000004]} : () -> ()

// CHECK: {a = "tab\09quote\22slash\\\C3\A9", b = @outer::@"in ner", c = array<i1: true, false>, d = array<f32>, e, "f g" = {h = (i1) -> ()}}
"my.others"() {a = "tab\tquote\"slash\\é", b = @outer::@"in ner", c = array<i1: true, 0>, d = array<f32>, e = unit, "f g" = {h = (i1) -> ()}} : () -> ()

// CHECK: a = dense<7> : tensor<2x2xi32>, b = dense<> : tensor<2x0xf32>, c = dense<[(1.000000e+00,-2.000000e+00), (0.000000e+00,0x7F800000)]>
// CHECK-SAME: d = dense<["x", "y"]> : tensor<2x!my.string>, e = dense<[1, 2]> : vector<2xi8>
"my.dense"() {a = dense<[[7, 7], [7, 7]]> : tensor<2x2xi32>, b = dense<[[], []]> : tensor<2x0xf32>, c = dense<[(1.0, -2.0), (0.0, 0x7F800000)]> : tensor<2xcomplex<f32>>, d = dense<["x", "y"]> : tensor<2x!my.string>, e = dense<[1, 2]> : vector<2xi8>} : () -> ()

// Narrow integers take a byte each; booleans a byte or a bit; one element stands for all.
// CHECK: a = dense<[1.000000e+00, -2.000000e+00]> : tensor<2xf32>, b = dense<[-1, 7, -8]> : tensor<3xi4>
// CHECK-SAME: c = dense<[true, false, true]> : tensor<3xi1>, d = dense<[true, false, false, false, false, false, false, false, false, true]>
// CHECK-SAME: e = dense<258> : tensor<500xi16>
"my.hex"() {a = dense<"0x0000803f000000C0"> : tensor<2xf32>, b = dense<"0x0F0708"> : tensor<3xi4>, c = dense<"0x010001"> : tensor<3xi1>, d = dense<"0x0102"> : tensor<10xi1>, e = dense<"0x0201"> : tensor<500xi16>} : () -> ()

// CHECK: dense<"0x0F{{0+}}"> : tensor<101xi4>
"my.long"() {a = dense<"0xFF00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000"> : tensor<101xi4>} : () -> ()

// CHECK: !quant.uniform<u8:f32, 2.500000e-01:128>, tensor<2x!quant.uniform<i8<-127:127>:bf16:0, {1.000000e+00,2.000000e+00:-3}>>
// CHECK-SAME: tensor<*xsi16>, tensor<?xf8E4M3FN, #stablehlo.bounds<9>>
"my.types"() : () -> (!quant.uniform<u8<0:255>:f32, 0.25:128>, tensor<2 x !quant.uniform<i8<-127:127>:bf16:0, {1.0:0, 2.0:-3}>>, tensor<*xsi16>, tensor<?xf8E4M3FN, #stablehlo.type_extensions<bounds = [9]>>)

// CHECK: a = #stablehlo.conv<[f, b]x[o, i]->[b, f]>, b = #stablehlo.gather<offset_dims = [1]>
"my.records"() {a = #stablehlo.conv<raw input_batch_dimension = 1, kernel_input_feature_dimension = 1, output_feature_dimension = 1>, b = #stablehlo.gather<index_vector_dim = 0, start_index_map = [], offset_dims = [1]>} : () -> ()

// CHECK: a = dense_resource<weights> : tensor<2xi16>, b = dense_resource<__elided__> : tensor<9xf32>
// CHECK: builtin: {
// CHECK-NEXT: weights: "0x020000000100FEFF"
// CHECK-NEXT: }
"my.resources"() {a = dense_resource<weights> : tensor<2xi16>, b = dense_resource<__elided__> : tensor<9xf32>} : () -> ()

{-#
  dialect_resources: {builtin: {unused: "0x0100000000", weights: "0x020000000100FEFF"}},
  external_resources: {tool: {enabled: true}}
#-}
