#include "format/bytecode/codes.h"

#include <string.h>

const VhloName VHLO_NAMED_ATTRIBUTES[VHLO_CODE_LIMIT] = {
    [3] = {"stablehlo.comparison_direction"},
    [4] = {"stablehlo.comparison_type"},
    [7] = {"stablehlo.fft_type"},
    [10] = {"stablehlo.output_operand_alias"},
    [11] = {"stablehlo.precision"},
    [12] = {"stablehlo.rng_algorithm"},
    [13] = {"stablehlo.rng_distribution"},
    [16] = {"stablehlo.transpose"},
    [18] = {"stablehlo.bounds"},
    [19] = {"stablehlo.result_accuracy_mode", 9},
    [20] = {"stablehlo.result_accuracy", 9},
    [23] = {"stablehlo.replica_group_mesh_axes", 16},
};

const VhloName VHLO_PLAIN_TYPES[VHLO_CODE_LIMIT] = {
    [0] = {"i1"},
    [2] = {"bf16"},
    [3] = {"f16"},
    [4] = {"f32"},
    [5] = {"f64"},
    [6] = {"f8E4M3FN"},
    [7] = {"f8E5M2"},
    [9] = {"index"},
    [10] = {"i4"},
    [11] = {"i8"},
    [12] = {"i16"},
    [13] = {"i32"},
    [14] = {"i64"},
    [15] = {"ui4"},
    [16] = {"ui8"},
    [17] = {"ui16"},
    [18] = {"ui32"},
    [19] = {"ui64"},
    [22] = {"!stablehlo.token"},
    [26] = {"!shape.witness"},
    [27] = {"f8E4M3FNUZ"},
    [28] = {"f8E5M2FNUZ"},
    [29] = {"f8E4M3B11FNUZ"},
    [31] = {"i2", 2},
    [32] = {"ui2", 2},
    [33] = {"none", 6},
    [34] = {"tf32", 6},
    [35] = {"f8E4M3", 7},
    [36] = {"f8E3M4", 7},
    [37] = {"f4E2M1FN", 8},
    [38] = {"f6E2M3FN", 8},
    [39] = {"f6E3M2FN", 8},
    [40] = {"f8E8M0FNU", 8},
};

const VhloOp VHLO_OPS[] = {
#define VHLO(name, since, ...) {name, since, {__VA_ARGS__}},
#include "format/bytecode/vhlo_ops.def"
#undef VHLO
    {NULL},
};

bool has_uniform_default(const char *property, int64_t *element)
{
    static const struct {
        const char *name;
        int64_t element;
    } DEFAULTS[] = {
        {"base_dilations", 1},   {"lhs_dilation", 1},    {"padding", 0},        {"rhs_dilation", 1},
        {"window_dilations", 1}, {"window_reversal", 0}, {"window_strides", 1},
    };
    for (int i = 0; i < COUNT_OF(DEFAULTS); i++) {
        *element = DEFAULTS[i].element;
        if (strcmp(DEFAULTS[i].name, property) == 0)
            return true;
    }
    return false;
}
