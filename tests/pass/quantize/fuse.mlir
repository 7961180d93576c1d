// RUN: tensel run %s --engine reference --output %t.before.npz
// RUN: tensel opt %s --stablehlo-legalize-qdq-to-quantized-op -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: tensel run %t.mlir --engine reference --output %t.after.npz
// RUN: cmp %t.before.npz %t.after.npz
// RUN: tensel run %t.mlir --no-fold --output %t.native.npz
// RUN: cmp %t.before.npz %t.native.npz
// RUN: tensel opt %t.mlir --stablehlo-legalize-quant-to-math | FileCheck %s --check-prefix=INTEGERS

!In = !quant.uniform<i8:f32, 0.25:-3>
!Weights = !quant.uniform<i8<-127:127>:f32:1, {0.5, 0.125}>
!Bias = !quant.uniform<i32:f32:0, {0.125, 0.03125}>
!Positive = !quant.uniform<i8:f32, 0.5:-128>
!Kernel = !quant.uniform<i8:f32, 0.5>
!Out = !quant.uniform<i8:f32, 2.0:5>

// Scales are powers of two, so that float and integer sums agree to the bit.
func.func @main() -> (tensor<2x2xf32>, tensor<1x2x2xf32>, tensor<2x5xf32>, tensor<2x2xf32>, tensor<2x2xf32>) {
  %real = stablehlo.constant dense<[[0.375, -4.0], [7.3, 10.0]]> : tensor<2x2xf32>
  %opaque = stablehlo.optimization_barrier %real : tensor<2x2xf32>
  %xq = stablehlo.uniform_quantize %opaque : (tensor<2x2xf32>) -> tensor<2x2x!In>
  %x = stablehlo.uniform_dequantize %xq : (tensor<2x2x!In>) -> tensor<2x2xf32>
  %wq = "stablehlo.constant"() {value = dense<[[3, -127], [-1, 100]]> : tensor<2x2xi8>} : () -> tensor<2x2x!Weights>
  %w = stablehlo.uniform_dequantize %wq : (tensor<2x2x!Weights>) -> tensor<2x2xf32>
  %bq = "stablehlo.constant"() {value = dense<[40, -9]> : tensor<2xi32>} : () -> tensor<2x!Bias>
  %b = stablehlo.uniform_dequantize %bq : (tensor<2x!Bias>) -> tensor<2xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>

  // The range starts at zero, which does the work of the ReLU.
  // CHECK: %[[SUMS:.*]] = stablehlo.dot_general {{.*}} -> tensor<2x2x!quant.uniform<i32:f32:1, {1.250000e-01,3.125000e-02}>>
  // CHECK: %[[BIASED:.*]] = stablehlo.add %[[SUMS]], {{.*}}!quant.uniform<i32
  // CHECK-NEXT: stablehlo.uniform_quantize %[[BIASED]]
  // INTEGERS: stablehlo.dot_general {{.*}} -> tensor<2x2xi32>
  // INTEGERS-NOT: xf32>
  // INTEGERS: stablehlo.add {{.*}} tensor<2x2xi32>
  %sums = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %bias = stablehlo.broadcast_in_dim %b, dims = [1] : (tensor<2xf32>) -> tensor<2x2xf32>
  %biased = stablehlo.add %sums, %bias : tensor<2x2xf32>
  %zeros = stablehlo.broadcast_in_dim %zero, dims = [] : (tensor<f32>) -> tensor<2x2xf32>
  %relu = stablehlo.maximum %biased, %zeros : tensor<2x2xf32>
  %denseq = stablehlo.uniform_quantize %relu : (tensor<2x2xf32>) -> tensor<2x2x!Positive>
  %dense = stablehlo.uniform_dequantize %denseq : (tensor<2x2x!Positive>) -> tensor<2x2xf32>

  // This range does not, so the activation stays, on integers; and so does the pool.
  // CHECK: stablehlo.reshape {{.*}} -> tensor<1x2x2x!quant.uniform<i8
  // CHECK: stablehlo.convolution{{.*}} -> tensor<1x3x2x!quant.uniform<i32:f32, 1.250000e-01>>
  // CHECK: stablehlo.clamp {{.*}} -> tensor<1x3x2x!quant.uniform<i8
  // CHECK: stablehlo.maximum {{.*}} tensor<!quant.uniform<i8
  // INTEGERS: stablehlo.convolution{{.*}} -> tensor<1x3x2xi32>
  %image = stablehlo.reshape %x : (tensor<2x2xf32>) -> tensor<1x2x2xf32>
  %kq = "stablehlo.constant"() {value = dense<[[[1, 2], [3, 4]], [[-5, 6], [7, -8]]]> : tensor<2x2x2xi8>} : () -> tensor<2x2x2x!Kernel>
  %k = stablehlo.uniform_dequantize %kq : (tensor<2x2x2x!Kernel>) -> tensor<2x2x2xf32>
  %convolved = stablehlo.convolution(%image, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [[1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2x2xf32>, tensor<2x2x2xf32>) -> tensor<1x3x2xf32>
  %twenty = stablehlo.constant dense<20.0> : tensor<f32>
  %clamped = stablehlo.clamp %zero, %convolved, %twenty : (tensor<f32>, tensor<1x3x2xf32>, tensor<f32>) -> tensor<1x3x2xf32>
  %cq = stablehlo.uniform_quantize %clamped : (tensor<1x3x2xf32>) -> tensor<1x3x2x!Out>
  %c = stablehlo.uniform_dequantize %cq : (tensor<1x3x2x!Out>) -> tensor<1x3x2xf32>
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %pool = "stablehlo.reduce_window"(%c, %lowest) <{window_dimensions = array<i64: 1, 2, 1>}> ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %larger = stablehlo.maximum %p, %q : tensor<f32>
    stablehlo.return %larger : tensor<f32>
  }) : (tensor<1x3x2xf32>, tensor<f32>) -> tensor<1x2x2xf32>
  %pooledq = stablehlo.uniform_quantize %pool : (tensor<1x2x2xf32>) -> tensor<1x2x2x!Out>
  %pooled = stablehlo.uniform_dequantize %pooledq : (tensor<1x2x2x!Out>) -> tensor<1x2x2xf32>

  // CHECK: stablehlo.concatenate {{.*}} -> tensor<2x4x!quant.uniform<i8:f32, 2.000000e+00:5>>
  // CHECK: stablehlo.pad {{.*}} -> tensor<2x5x!quant.uniform<i8:f32, 2.000000e+00:5>>
  %joined = stablehlo.concatenate %x, %dense, dim = 1 : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x4xf32>
  %jq = stablehlo.uniform_quantize %joined : (tensor<2x4xf32>) -> tensor<2x4x!Out>
  %j = stablehlo.uniform_dequantize %jq : (tensor<2x4x!Out>) -> tensor<2x4xf32>
  %pad = stablehlo.pad %j, %zero, low = [0, 1], high = [0, 0], interior = [0, 0] : (tensor<2x4xf32>, tensor<f32>) -> tensor<2x5xf32>
  %paddedq = stablehlo.uniform_quantize %pad : (tensor<2x5xf32>) -> tensor<2x5x!Out>
  %padded = stablehlo.uniform_dequantize %paddedq : (tensor<2x5x!Out>) -> tensor<2x5xf32>

  // CHECK: stablehlo.multiply {{.*}} -> tensor<2x2x!quant.uniform<i8
  %product = stablehlo.multiply %x, %dense : tensor<2x2xf32>
  %mappedq = stablehlo.uniform_quantize %product : (tensor<2x2xf32>) -> tensor<2x2x!Out>
  %mapped = stablehlo.uniform_dequantize %mappedq : (tensor<2x2x!Out>) -> tensor<2x2xf32>

  // CHECK: stablehlo.dot_general {{.*}} (tensor<2x2xf32>, tensor<2x2x!quant.uniform<i8<-127:127>{{.*}} -> tensor<2x2xf32>
  %whole = stablehlo.floor %opaque : tensor<2x2xf32>
  %hybrid = stablehlo.dot_general %whole, %w, contracting_dims = [1] x [0] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %dense, %pooled, %padded, %mapped, %hybrid : tensor<2x2xf32>, tensor<1x2x2xf32>, tensor<2x5xf32>, tensor<2x2xf32>, tensor<2x2xf32>
}
