// RUN: tensel opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{needs scales within the range of the type that it expresses}}
func.func private @large(tensor<!quant.uniform<i8:f16, 70000.0>>)

// -----

// expected-error @+1 {{needs scales within the range of the type that it expresses}}
func.func private @small(tensor<!quant.uniform<i8:f16, 1.0e-9>>)

// -----

// expected-error @+1 {{a precision is a float type, not i4}}
#algorithm = #stablehlo.dot_algorithm<lhs_precision_type = i4>

// -----

// expected-error @+1 {{from 1 to}}
#algorithm = #stablehlo.dot_algorithm<rhs_component_count = 0>
