// Three devices sum their numbers again and again, until they reach the limit: for ever from zero.
module attributes {mhlo.num_replicas = 3 : i32} {
  func.func @main(%x: tensor<f32>) -> tensor<f32> {
    %limit = stablehlo.constant dense<100.0> : tensor<f32>
    %0 = stablehlo.while(%sum = %x) : tensor<f32> cond {
      %size = stablehlo.abs %sum : tensor<f32>
      %goes_on = stablehlo.compare LT, %size, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %goes_on : tensor<i1>
    } do {
      %next = "stablehlo.all_reduce"(%sum) ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %c = stablehlo.add %a, %b : tensor<f32>
        stablehlo.return %c : tensor<f32>
      }) {replica_groups = dense<[[0, 1, 2]]> : tensor<1x3xi64>} : (tensor<f32>) -> tensor<f32>
      stablehlo.return %next : tensor<f32>
    }
    return %0 : tensor<f32>
  }
}
