#include "ir/vocabulary.h"

#include <string.h>

static const RecordInfo RECORDS[] = {
    {"stablehlo.bounds", false, {{"bounds", FIELD_DIMS}}},
    {"stablehlo.channel_handle", false, {{"handle", FIELD_INTEGER}, {"type", FIELD_INTEGER}}},
    {"stablehlo.conv",
     true,
     {{"input_batch_dimension", FIELD_INTEGER},
      {"input_feature_dimension", FIELD_INTEGER},
      {"input_spatial_dimensions", FIELD_DIMS},
      {"kernel_input_feature_dimension", FIELD_INTEGER},
      {"kernel_output_feature_dimension", FIELD_INTEGER},
      {"kernel_spatial_dimensions", FIELD_DIMS},
      {"output_batch_dimension", FIELD_INTEGER},
      {"output_feature_dimension", FIELD_INTEGER},
      {"output_spatial_dimensions", FIELD_DIMS}}},
    {"stablehlo.dot",
     true,
     {{"lhs_batching_dimensions", FIELD_DIMS},
      {"rhs_batching_dimensions", FIELD_DIMS},
      {"lhs_contracting_dimensions", FIELD_DIMS},
      {"rhs_contracting_dimensions", FIELD_DIMS}}},
    {"stablehlo.dot_algorithm",
     false,
     {{"lhs_precision_type", FIELD_TYPE},
      {"rhs_precision_type", FIELD_TYPE},
      {"accumulation_type", FIELD_TYPE},
      {"lhs_component_count", FIELD_INTEGER, .positive = true},
      {"rhs_component_count", FIELD_INTEGER, .positive = true},
      {"num_primitive_operations", FIELD_INTEGER, .positive = true},
      {"allow_imprecise_accumulation", FIELD_BOOLEAN}}},
    {"stablehlo.gather",
     true,
     {{"offset_dims", FIELD_DIMS},
      {"collapsed_slice_dims", FIELD_DIMS},
      {"operand_batching_dims", FIELD_DIMS},
      {"start_indices_batching_dims", FIELD_DIMS},
      {"start_index_map", FIELD_DIMS},
      {"index_vector_dim", FIELD_INTEGER}}},
    {"stablehlo.output_operand_alias",
     false,
     {{"output_tuple_indices", FIELD_DIMS}, {"operand_index", FIELD_INTEGER}, {"operand_tuple_indices", FIELD_DIMS}}},
    {"stablehlo.replica_group_mesh_axes", false, {{"mesh", FIELD_ATTRIBUTE}, {"axes", FIELD_ATTRIBUTE}}},
    {"stablehlo.result_accuracy",
     true,
     {{"atol", FIELD_DOUBLE}, {"rtol", FIELD_DOUBLE}, {"ulps", FIELD_INTEGER}, {"mode", FIELD_ATTRIBUTE}}},
    {"stablehlo.scatter",
     true,
     {{"update_window_dims", FIELD_DIMS},
      {"inserted_window_dims", FIELD_DIMS},
      {"input_batching_dims", FIELD_DIMS},
      {"scatter_indices_batching_dims", FIELD_DIMS},
      {"scatter_dims_to_operand_dims", FIELD_DIMS},
      {"index_vector_dim", FIELD_INTEGER}}},
    {"chlo.ragged_dot",
     true,
     {{"lhs_batching_dimensions", FIELD_DIMS},
      {"rhs_batching_dimensions", FIELD_DIMS},
      {"lhs_contracting_dimensions", FIELD_DIMS},
      {"rhs_contracting_dimensions", FIELD_DIMS},
      {"lhs_ragged_dimensions", FIELD_DIMS},
      {"rhs_group_dimensions", FIELD_DIMS}}},
};

#define DIRECTIONS "EQ", "NE", "GE", "GT", "LE", "LT"
#define COMPARISONS "NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"
#define PRECISIONS "DEFAULT", "HIGH", "HIGHEST"

static const EnumInfo ENUMS[] = {
    {"stablehlo.comparison_direction", {DIRECTIONS}},
    {"stablehlo.comparison_type", {COMPARISONS}},
    {"stablehlo.fft_type", {"FFT", "IFFT", "RFFT", "IRFFT"}},
    {"stablehlo.precision", {PRECISIONS}},
    {"stablehlo.result_accuracy_mode", {"DEFAULT", "HIGHEST", "TOLERANCE"}, .dotted = true},
    {"stablehlo.rng_algorithm", {"DEFAULT", "THREE_FRY", "PHILOX"}},
    {"stablehlo.rng_distribution", {NULL, "UNIFORM", "NORMAL"}},
    {"stablehlo.transpose", {"TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"}},
    {"chlo.comparison_direction", {DIRECTIONS}},
    {"chlo.comparison_type", {COMPARISONS}},
    {"chlo.precision", {PRECISIONS}},
    {"tfl.lstm_kernel_type_attr", {"FULL", "BASIC"}},
    {"tfl.mirror_pad_attr", {"REFLECT", "SYMMETRIC"}},
};

const RecordInfo *record_info(const char *name)
{
    for (int i = 0; i < COUNT_OF(RECORDS); i++)
        if (strcmp(RECORDS[i].name, name) == 0)
            return &RECORDS[i];
    return NULL;
}

const EnumInfo *enum_info(const char *name)
{
    for (int i = 0; i < COUNT_OF(ENUMS); i++)
        if (strcmp(ENUMS[i].name, name) == 0)
            return &ENUMS[i];
    return NULL;
}

const Attribute *record_from_values(Context *cx, const RecordInfo *info, const Attribute *const *values)
{
    Field fields[MOST_RECORD_FIELDS];
    int count = 0;
    for (int i = 0; info->fields[i].name; i++)
        if (values[i] && (values[i]->kind != ATTRIBUTE_ARRAY || values[i]->numbers.count))
            fields[count++] = (Field){info->fields[i].name, values[i]};
    return attribute_record(cx, info->name, fields, count);
}
