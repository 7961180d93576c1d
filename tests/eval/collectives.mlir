// RUN: tensel run %s --engine reference

// Three replicas pass their values round a ring twice, then each keeps its third of the sum.
func.func private @ring(%x: tensor<3xi32>) -> (tensor<3xi32>, tensor<1xi32>) {
  %once = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 1], [1, 2], [2, 0]]> : tensor<3x2xi64>}
    : (tensor<3xi32>) -> tensor<3xi32>
  %twice = "stablehlo.collective_permute"(%once) {source_target_pairs = dense<[[0, 1], [1, 2]]> : tensor<2x2xi64>}
    : (tensor<3xi32>) -> tensor<3xi32>
  %share = "stablehlo.reduce_scatter"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %sum = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) {scatter_dimension = 0 : i64, replica_groups = dense<[[2, 1, 0]]> : tensor<1x3xi64>} : (tensor<3xi32>) -> tensor<1xi32>
  return %twice, %share : tensor<3xi32>, tensor<1xi32>
}

func.func private @exchange() -> (tensor<2xui32>, tensor<2xui32>) {
  %id = stablehlo.partition_id : tensor<ui32>
  %own = stablehlo.reshape %id : (tensor<ui32>) -> tensor<1xui32>
  %all = "stablehlo.all_gather"(%own) {all_gather_dim = 0 : i64, replica_groups = dense<0> : tensor<1x1xi64>,
    channel_handle = #stablehlo.channel_handle<handle = 1, type = 0>} : (tensor<1xui32>) -> tensor<2xui32>
  %mine = "stablehlo.all_to_all"(%all) {split_dimension = 0 : i64, concat_dimension = 0 : i64, split_count = 2 : i64,
    replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, channel_handle = #stablehlo.channel_handle<handle = 2, type = 0>}
    : (tensor<2xui32>) -> tensor<2xui32>
  return %all, %mine : tensor<2xui32>, tensor<2xui32>
}

func.func private @receiver() -> tensor<i32> {
  %token = stablehlo.after_all : !stablehlo.token
  %x, %done = "stablehlo.recv"(%token) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
    source_target_pairs = dense<[[1, 0]]> : tensor<1x2xi64>} : (!stablehlo.token) -> (tensor<i32>, !stablehlo.token)
  return %x : tensor<i32>
}

func.func private @sender() {
  %token = stablehlo.after_all : !stablehlo.token
  %x, %fed = "stablehlo.infeed"(%token) : (!stablehlo.token) -> (tensor<i32>, !stablehlo.token)
  %done = "stablehlo.send"(%x, %fed) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
    source_target_pairs = dense<[[1, 0]]> : tensor<1x2xi64>} : (tensor<i32>, !stablehlo.token) -> !stablehlo.token
  return
}

func.func private @feed() -> tensor<i32> {
  %x = stablehlo.constant dense<42> : tensor<i32>
  return %x : tensor<i32>
}

func.func @main() {
  %a = stablehlo.constant dense<[1, 2, 3]> : tensor<3xi32>
  %b = stablehlo.constant dense<[10, 20, 30]> : tensor<3xi32>
  %c = stablehlo.constant dense<[100, 200, 300]> : tensor<3xi32>
  %ring:6 = "interpreter.run_parallel"(%a, %b, %c) {programs = [[@ring], [@ring], [@ring]]}
    : (tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) -> (tensor<3xi32>, tensor<1xi32>, tensor<3xi32>, tensor<1xi32>, tensor<3xi32>, tensor<1xi32>)
  check.expect_eq_const %ring#0, dense<0> : tensor<3xi32>
  check.expect_eq %ring#2, %c : tensor<3xi32>
  check.expect_eq %ring#4, %a : tensor<3xi32>
  check.expect_eq_const %ring#1, dense<333> : tensor<1xi32>
  check.expect_eq_const %ring#5, dense<111> : tensor<1xi32>

  %ids:4 = "interpreter.run_parallel"() {programs = [[@exchange, @exchange]]}
    : () -> (tensor<2xui32>, tensor<2xui32>, tensor<2xui32>, tensor<2xui32>)
  check.expect_eq_const %ids#2, dense<[0, 1]> : tensor<2xui32>
  check.expect_eq_const %ids#1, dense<0> : tensor<2xui32>
  check.expect_eq_const %ids#3, dense<1> : tensor<2xui32>

  %passed = "interpreter.run_parallel"() {programs = [[@receiver], [@sender]], infeed = [@feed]} : () -> tensor<i32>
  check.expect_eq_const %passed, dense<42> : tensor<i32>
  return
}
