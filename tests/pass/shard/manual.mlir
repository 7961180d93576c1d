// RUN: tensel run %s | FileCheck %s
// RUN: tensel opt %s --lower-manual-sharding -o %t
// RUN: FileCheck %s --input-file %t --check-prefix LOWERED --implicit-check-not manual_computation
// RUN: tensel run %t | FileCheck %s

// Each device reverses its own half.
// CHECK: result0{{.*}} [1, 0, 3, 2]

// LOWERED: stablehlo.dynamic_slice
// LOWERED: stablehlo.reverse
// LOWERED: stablehlo.all_gather

module attributes {mhlo.num_partitions = 2 : i32} {
  func.func @main() -> tensor<4xi32> {
    %x = stablehlo.iota dim = 0 : tensor<4xi32>
    %y = sdy.manual_computation(%x) in_shardings=[<mesh<["d"=2]>, [{"d"}]>] out_shardings=[<mesh<["d"=2]>, [{"d"}]>]
        manual_axes={"d"} (%own: tensor<2xi32>) {
      %turned = stablehlo.reverse %own, dims = [0] : tensor<2xi32>
      sdy.return %turned : tensor<2xi32>
    } : (tensor<4xi32>) -> tensor<4xi32>
    return %y : tensor<4xi32>
  }
}
