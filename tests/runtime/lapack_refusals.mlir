// A LAPACK call whose tensors or options do not fit its routine is refused.

// RUN: not tensel run %s --entry missing_option 2>&1 | FileCheck %s --check-prefix=MISSING_OPTION
func.func @missing_option() -> tensor<2x2xf32> {
  %a = stablehlo.constant dense<1.0> : tensor<2x2xf32>
  // MISSING_OPTION: :[[@LINE+1]]:{{.*}} to @lapack_spotrf_ffi needs 'uplo' in its backend_config, as the ASCII code of one of the letters LU
  %r:2 = stablehlo.custom_call @lapack_spotrf_ffi(%a)
      : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<i32>)
  return %r#0 : tensor<2x2xf32>
}

// RUN: not tensel run %s --entry unknown_option 2>&1 | FileCheck %s --check-prefix=UNKNOWN_OPTION
func.func @unknown_option() -> tensor<2x2xf64> {
  %a = stablehlo.constant dense<1.0> : tensor<2x2xf64>
  // UNKNOWN_OPTION: :[[@LINE+1]]:{{.*}} to @lapack_dgesdd_ffi needs 'mode' in its backend_config
  %r:1 = stablehlo.custom_call @lapack_dgesdd_ffi(%a) {mhlo.backend_config = {mode = 79 : ui8}}
      : (tensor<2x2xf64>) -> (tensor<2x2xf64>)
  return %r#0 : tensor<2x2xf64>
}

// RUN: not tensel run %s --entry too_few_results 2>&1 | FileCheck %s --check-prefix=TOO_FEW_RESULTS
func.func @too_few_results() -> tensor<2x2xf32> {
  %a = stablehlo.constant dense<1.0> : tensor<2x2xf32>
  // TOO_FEW_RESULTS: :[[@LINE+1]]:{{.*}} to @lapack_sgetrf_ffi has 2 results, but needs 3
  %r:2 = stablehlo.custom_call @lapack_sgetrf_ffi(%a)
      : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2xi32>)
  return %r#0 : tensor<2x2xf32>
}

// RUN: not tensel run %s --entry narrow_elements 2>&1 | FileCheck %s --check-prefix=NARROW_ELEMENTS
func.func @narrow_elements() -> tensor<2x2xf64> {
  %a = stablehlo.constant dense<1.0> : tensor<2x2xf32>
  // NARROW_ELEMENTS: :[[@LINE+1]]:{{.*}} to @lapack_dgeqrf_ffi needs a tensor of f64 as operand 0
  %r:2 = stablehlo.custom_call @lapack_dgeqrf_ffi(%a)
      : (tensor<2x2xf32>) -> (tensor<2x2xf64>, tensor<2xf64>)
  return %r#0 : tensor<2x2xf64>
}

// RUN: not tensel run %s --entry narrow_pivots 2>&1 | FileCheck %s --check-prefix=NARROW_PIVOTS
func.func @narrow_pivots() -> tensor<2x2xf32> {
  %a = stablehlo.constant dense<1.0> : tensor<2x2xf32>
  // NARROW_PIVOTS: :[[@LINE+1]]:{{.*}} to @lapack_sgetrf_ffi needs a tensor of i32 as result 1
  %r:3 = stablehlo.custom_call @lapack_sgetrf_ffi(%a)
      : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2xi8>, tensor<i32>)
  return %r#0 : tensor<2x2xf32>
}

// RUN: not tensel run %s --entry not_a_matrix 2>&1 | FileCheck %s --check-prefix=NOT_A_MATRIX
func.func @not_a_matrix() -> tensor<4xf32> {
  %a = stablehlo.constant dense<1.0> : tensor<4xf32>
  // NOT_A_MATRIX: :[[@LINE+1]]:{{.*}} to @lapack_sgeqrf_ffi has the shape [4] for operand 0, but needs [?, ?]
  %r:2 = stablehlo.custom_call @lapack_sgeqrf_ffi(%a)
      : (tensor<4xf32>) -> (tensor<4xf32>, tensor<1xf32>)
  return %r#0 : tensor<4xf32>
}

// RUN: not tensel run %s --entry not_square 2>&1 | FileCheck %s --check-prefix=NOT_SQUARE
func.func @not_square() -> tensor<2x3xf32> {
  %a = stablehlo.constant dense<1.0> : tensor<2x3xf32>
  // NOT_SQUARE: :[[@LINE+1]]:{{.*}} to @lapack_spotrf_ffi has the shape [2, 3] for operand 0, but needs [2, 2]
  %r:2 = stablehlo.custom_call @lapack_spotrf_ffi(%a) {mhlo.backend_config = {uplo = 76 : ui8}}
      : (tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<i32>)
  return %r#0 : tensor<2x3xf32>
}

// RUN: not tensel run %s --entry short_batch 2>&1 | FileCheck %s --check-prefix=SHORT_BATCH
func.func @short_batch() -> tensor<5x3x2xf32> {
  %a = stablehlo.constant dense<1.0> : tensor<5x3x2xf32>
  // SHORT_BATCH: :[[@LINE+1]]:{{.*}} to @lapack_sgetrf_ffi has the shape [4, 2] for result 1, but needs [5, 2]
  %r:3 = stablehlo.custom_call @lapack_sgetrf_ffi(%a)
      : (tensor<5x3x2xf32>) -> (tensor<5x3x2xf32>, tensor<4x2xi32>, tensor<5xi32>)
  return %r#0 : tensor<5x3x2xf32>
}

// RUN: not tensel run %s --entry wrong_side 2>&1 | FileCheck %s --check-prefix=WRONG_SIDE
func.func @wrong_side() -> tensor<2x3xf32> {
  %a = stablehlo.constant dense<1.0> : tensor<2x2xf32>
  %b = stablehlo.constant dense<1.0> : tensor<2x3xf32>
  // WRONG_SIDE: :[[@LINE+1]]:{{.*}} to @lapack_strsm_ffi needs a triangle that fits the side
  %r:1 = stablehlo.custom_call @lapack_strsm_ffi(%a, %b) {mhlo.backend_config = {side = 82, uplo = 76, trans_x = 78, diag = 78}}
      : (tensor<2x2xf32>, tensor<2x3xf32>) -> (tensor<2x3xf32>)
  return %r#0 : tensor<2x3xf32>
}

// RUN: not tensel run %s --entry wide_q 2>&1 | FileCheck %s --check-prefix=WIDE_Q
func.func @wide_q() -> tensor<2x3xf32> {
  %a = stablehlo.constant dense<1.0> : tensor<2x3xf32>
  %b = stablehlo.constant dense<1.0> : tensor<2xf32>
  // WIDE_Q: :[[@LINE+1]]:{{.*}} to @lapack_sorgqr_ffi needs no more reflectors than columns, and no more columns than rows
  %r:1 = stablehlo.custom_call @lapack_sorgqr_ffi(%a, %b)
      : (tensor<2x3xf32>, tensor<2xf32>) -> (tensor<2x3xf32>)
  return %r#0 : tensor<2x3xf32>
}

// RUN: not tensel run %s --entry thin_vectors 2>&1 | FileCheck %s --check-prefix=THIN_VECTORS
func.func @thin_vectors() -> tensor<3x2xf32> {
  %a = stablehlo.constant dense<1.0> : tensor<3x2xf32>
  // THIN_VECTORS: :[[@LINE+1]]:{{.*}} to @lapack_sgesdd_ffi needs square matrices of singular vectors
  %r:5 = stablehlo.custom_call @lapack_sgesdd_ffi(%a) {mhlo.backend_config = {mode = 65 : ui8}}
      : (tensor<3x2xf32>) -> (tensor<3x2xf32>, tensor<2xf32>, tensor<3x2xf32>, tensor<2x2xf32>, tensor<i32>)
  return %r#0 : tensor<3x2xf32>
}
