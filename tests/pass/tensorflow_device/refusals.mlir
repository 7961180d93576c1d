// RUN: tensel opt %s --split-input-file --verify-diagnostics --tf-tpu-partitioned-op-conversion \
// RUN:   --tf-tpu-merge-variables-with-execute --tf-rewrite-tpu-embedding-ops --tf-embedding-program-key \
// RUN:   --tf-embedding-pipelining --tf-device-unroll-replicas --tf-tpu-join-partitions

func.func @main(%x: tensor<4xf32>) {
  // expected-error@+1 {{cannot partition a tensor of rank 1 along axis 1}}
  %r:2 = "tf.TPUPartitionedOutput"(%x) {partition_dim = 1} : (tensor<4xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return
}

// -----

func.func @main(%x: tensor<4xf32>) -> tensor<8xf32> {
  // expected-error@+1 {{has 2 partitions for the tiles [3]}}
  %r = "tf.TPUPartitionedInputV2"(%x, %x) {partition_dims = [3]} : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}

// -----

func.func @main(%v: tensor<!tf_type.resource>, %key: tensor<!tf_type.string>) {
  "tf_device.launch"() ({
    // expected-error@+1 {{takes a handle as operand 0}}
    "tf.TPUExecute"(%v, %key) : (tensor<!tf_type.resource>, tensor<!tf_type.string>) -> ()
    tf_device.return
  }) {device = "TPU:0"} : () -> ()
  return
}

// -----

func.func @main() {
  %a = "tf.RecvTPUEmbeddingActivations"() {config = ""} : () -> tensor<f32>
  // expected-error@+1 {{is the second in its region}}
  %b = "tf.RecvTPUEmbeddingActivations"() {config = ""} : () -> tensor<f32>
  return
}

// -----

!s = tensor<!tf_type.string>
func.func @main(%blank: !s) {
  %shape = "tf.Prepare"(%blank) {mini_batch_splits = ""} : (!s) -> tensor<1xi64>
  // expected-error@+1 {{compiles a program from the results of an op that needs its key}}
  %status, %key = "tf._TPUCompileMlir"(%shape) : (tensor<1xi64>) -> (!s, !s)
  return
}

// -----

func.func @main() {
  // expected-error@+1 {{is in a backward pass that has no forward pass}}
  "tf.NoOp"() {_embedding_pipelining = "backward", _replication_info = "c"} : () -> ()
  return
}

// -----

!i = tensor<i32>
func.func @main(%x: !i) -> !i {
  // expected-error@+1 {{tests value 0, which the TPU computes too late}}
  %r = "tf.While"(%x) {cond = @more, body = @step} : (!i) -> !i
  return %r : !i
}
func.func private @more(%x: !i) -> !i {
  return %x : !i
}
func.func private @step(%x: !i) -> !i {
  "tf.TPUReplicateMetadata"() {_replication_info = "c", num_replicas = 1} : () -> ()
  %status = "tf.TPUCompilationResult"() {_tpu_compilation_status = "c"} : () -> tensor<!tf_type.string>
  %row = "tf.Abs"(%x) {_embedding_pipelining = "forward", _replication_info = "c"} : (!i) -> !i
  %loss = "tf.Neg"(%row) {_replication_info = "c"} : (!i) -> !i
  %out = "tf.TPUReplicatedOutput"(%loss) : (!i) -> !i
  return %out : !i
}

// -----

!i = tensor<i32>
func.func @main(%x: !i) {
  %groups = "tf.Const"() {value = dense<[[0, 2]]> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  tf_device.replicate {n = 2 : i32} {
    // expected-error@+1 {{names replica 2, but there are 2}}
    %sum = "tf.CrossReplicaSum"(%x, %groups) : (!i, tensor<1x2xi32>) -> !i
    tf_device.return
  }
  return
}

// -----

!i = tensor<i32>
func.func @main() -> !i {
  "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 2} : () -> ()
  %id = "tf.XlaReplicaId"() {_tpu_replicate = "c"} : () -> !i
  // expected-error@+1 {{takes a replica's value without a TPUReplicatedOutput}}
  return %id : !i
}
