// RUN: tensel opt %s --verify-diagnostics

func.func @gathered(%x0: tensor<3xf32>) {
  %0 = "stablehlo.all_gather"(%x0) {replica_groups = dense<[[1, 0]]> : tensor<1x2xi64>, all_gather_dim = 0}
      : (tensor<3xf32>) -> tensor<6xf32>
  return
}

func.func @gathered_unevenly(%x0: tensor<3xf32>) {
  // expected-error @+1 {{from size 3 to 7; expected a multiple}}
  %0 = "stablehlo.all_gather"(%x0) {replica_groups = dense<[[1, 0]]> : tensor<1x2xi64>, all_gather_dim = 0}
      : (tensor<3xf32>) -> tensor<7xf32>
  return
}

func.func @repeated_id(%x0: tensor<3xf32>) {
  // expected-error @+1 {{has id 0 twice}}
  %0 = "stablehlo.all_reduce"(%x0) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    stablehlo.return %a0 : tensor<f32>
  }) {replica_groups = dense<[[0, 0]]> : tensor<1x2xi64>} : (tensor<3xf32>) -> tensor<3xf32>
  return
}

func.func @missing_id(%x0: tensor<3xf32>) {
  // expected-error @+1 {{lacks id 1}}
  %0 = "stablehlo.all_reduce"(%x0) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    stablehlo.return %a0 : tensor<f32>
  }) {replica_groups = dense<[[0, 2]]> : tensor<1x2xi64>} : (tensor<3xf32>) -> tensor<3xf32>
  return
}

func.func @global_ids(%x0: tensor<4xf32>) {
  // expected-error @+1 {{on channel 0}}
  %0 = "stablehlo.reduce_scatter"(%x0) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    stablehlo.return %a0 : tensor<f32>
  }) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, scatter_dimension = 0, use_global_device_ids}
      : (tensor<4xf32>) -> tensor<2xf32>
  return
}

func.func @split(%x0: tensor<3x2xf32>) {
  // expected-error @+1 {{size 3 into 2 parts}}
  %0 = "stablehlo.all_to_all"(%x0) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, split_dimension = 0,
      concat_dimension = 1, split_count = 2} : (tensor<3x2xf32>) -> tensor<1x4xf32>
  return
}

func.func @targets(%x0: tensor<f32>) {
  // expected-error @+1 {{has id 1 twice among its targets}}
  %0 = "stablehlo.collective_permute"(%x0) {source_target_pairs = dense<[[0, 1], [2, 1]]> : tensor<2x2xi64>}
      : (tensor<f32>) -> tensor<f32>
  return
}

func.func @channel(%x0: tensor<f32>, %x1: !stablehlo.token) {
  // expected-error @+1 {{has channel type 3; expected 1}}
  %0 = "stablehlo.send"(%x0, %x1) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 3>}
      : (tensor<f32>, !stablehlo.token) -> !stablehlo.token
  return
}
