/* The rules of the ops that talk to other processes or to the host. */
#include <stdlib.h>

#include "dialect/rule.h"
#include "dialect/stablehlo/groups.h"

/* A splat can claim any size. */
enum { MOST_IDS = 1 << 22 };

enum { DEVICE_TO_DEVICE = 1, DEVICE_TO_HOST = 2, HOST_TO_DEVICE = 3 };

typedef enum {
    GROUPS_PADDED = 1 << 0,  /* -1 fills up the smaller groups */
    GROUPS_PARTIAL = 1 << 1, /* a process may be in none */
} GroupFreedom;

static int compare_ids(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

/* Sorts the ids. */
static Status check_ids(Inference *in, const char *what, Dims ids, unsigned freedom)
{
    qsort(ids.at, (size_t)ids.count, sizeof *ids.at, compare_ids);
    int64_t next = 0;
    for (int i = 0; i < ids.count; i++) {
        if (ids.at[i] == -1 && freedom & GROUPS_PADDED)
            continue;
        REQUIRE(in, ids.at[i] >= 0, "has the negative id %" PRId64 " among its %s", ids.at[i], what);
        REQUIRE(in, i == 0 || ids.at[i] != ids.at[i - 1], "has id %" PRId64 " twice among its %s", ids.at[i], what);
        REQUIRE(in, freedom & GROUPS_PARTIAL || ids.at[i] == next, "lacks id %" PRId64 " among its %s", next, what);
        next++;
    }
    return STATUS_OK;
}

static Status read_id_table(Inference *in, const char *what, const Attribute *table, int64_t columns, Dims *ids)
{
    TRY(expect_shape(in, what, table->type->shape, DIMS(DYNAMIC, columns)));
    REQUIRE(in, type_element_count(table->type) <= MOST_IDS, "has more than %d ids in its %s", MOST_IDS, what);
    *ids = attribute_integers(in->arena, table);
    return STATUS_OK;
}

static Status check_groups(Inference *in, int64_t size, unsigned freedom)
{
    const Attribute *groups = op_attribute(in->op, "replica_groups");
    bool is_global = op_attribute(in->op, "use_global_device_ids") != NULL;
    int64_t channel = op_channel(in->op);
    REQUIRE(in, !is_global || channel > 0, "uses global device ids on channel %" PRId64 "; expected a positive one",
            channel);
    if (groups->kind != ATTRIBUTE_DENSE)
        return STATUS_OK;
    Dims ids;
    TRY(read_id_table(in, "replica groups", groups, size, &ids));
    REQUIRE(in, !is_global || ids.count, "uses global device ids, but lists no replica group");
    return check_ids(in, "replica groups", ids, freedom);
}

static Status check_pairs(Inference *in)
{
    const Attribute *pairs = op_attribute(in->op, "source_target_pairs");
    if (!pairs)
        return STATUS_OK;
    Dims ids;
    TRY(read_id_table(in, "source-target pairs", pairs, 2, &ids));
    Dims sources = dims_new(in->arena, ids.count / 2), targets = dims_new(in->arena, ids.count / 2);
    for (int i = 0; i < ids.count; i++)
        (i % 2 ? targets : sources).at[i / 2] = ids.at[i];
    TRY(check_ids(in, "sources", sources, GROUPS_PARTIAL));
    return check_ids(in, "targets", targets, GROUPS_PARTIAL);
}

/* Each result has an operand; after those may come one with the root of each. */
static Status check_data_operands(Inference *in)
{
    int count = in->results.count;
    bool has_roots = op_attribute(in->op, "has_dynamic_root") != NULL;
    REQUIRE(in, count > 0, "has no result");
    TRY(expect_count(in, "operands", in->op->operands.count, count + has_roots));
    if (!has_roots)
        return STATUS_OK;
    TRY(expect_element(in, "roots", operand_type(in, count), type_i32(in->cx)));
    return expect_shape(in, "roots", operand_extents(in, count), DIMS(count));
}

/* One dimension grows or shrinks by the size of a group, which the replica groups alone need not tell. */
static Status regrouped_extents(Inference *in, int index, const char *name, bool grows, Dims *extents)
{
    int64_t dimension = op_integer(in->op, name, 0);
    *extents = dims_copy(in->arena, operand_extents(in, index));
    TRY(expect_axis(in, arena_format(in->arena, "'%s'", name), dimension, extents->count));
    int64_t before = extents->at[dimension];
    extents->at[dimension] = DYNAMIC;
    TRY(expect_shape(in, "a result", declared_extents(in, index), *extents));
    int64_t after = declared_extents(in, index).at[dimension];
    REQUIRE(in, before != 0 && after != 0, "works along dimension %" PRId64 ", which is empty", dimension);
    REQUIRE(in, !extent_is_static(before) || !extent_is_static(after) || (grows ? after % before : before % after) == 0,
            "takes dimension %" PRId64 " from size %" PRId64 " to %" PRId64 "; expected a %s", dimension, before, after,
            grows ? "multiple" : "divisor");
    const Attribute *groups = op_attribute(in->op, "replica_groups");
    if (extent_is_static(before) && after == DYNAMIC && groups->kind == ATTRIBUTE_DENSE &&
        op_attribute(in->op, "use_global_device_ids")) {
        int64_t size = groups->type->shape.at[1];
        REQUIRE(in, grows ? before <= INT64_MAX / size : before % size == 0,
                "cannot take a size of %" PRId64 " over groups of %" PRId64, before, size);
        extents->at[dimension] = grows ? before * size : before / size;
    }
    return STATUS_OK;
}

Status rule_all_gather(Inference *in)
{
    TRY(check_data_operands(in));
    TRY(check_groups(in, DYNAMIC, 0));
    for (int i = 0; i < in->results.count; i++) {
        Dims extents;
        TRY(regrouped_extents(in, i, "all_gather_dim", true, &extents));
        TRY(give(in, i, extents, operand_element(in, i)));
    }
    return STATUS_OK;
}

Status rule_reduce_scatter(Inference *in)
{
    Dims extents;
    TRY(check_groups(in, DYNAMIC, 0));
    TRY(regrouped_extents(in, 0, "scatter_dimension", false, &extents));
    return give_reduced(in, 0, 1, extents);
}

Status rule_all_reduce(Inference *in)
{
    TRY(check_data_operands(in));
    TRY(check_groups(in, DYNAMIC, GROUPS_PADDED | (in->op->kind == OP_COLLECTIVE_REDUCE ? GROUPS_PARTIAL : 0)));
    for (int i = 0; i < in->results.count; i++) {
        Types accumulators;
        TRY(expect_reducer(in, 0, TYPES(operand_type(in, i)), &accumulators));
        TRY(give(in, i, operand_extents(in, i), accumulators.at[0]->element));
    }
    return STATUS_OK;
}

Status rule_all_to_all(Inference *in)
{
    int64_t count = op_integer(in->op, "split_count", 1);
    int64_t split = op_integer(in->op, "split_dimension", 0), joined = op_integer(in->op, "concat_dimension", 0);
    TRY(check_data_operands(in));
    TRY(check_groups(in, count, 0));
    for (int i = 0; i < in->results.count; i++) {
        Dims extents = dims_copy(in->arena, operand_extents(in, i));
        TRY(expect_axis(in, "'split_dimension'", split, extents.count));
        TRY(expect_axis(in, "'concat_dimension'", joined, extents.count));
        REQUIRE(in, !extent_is_static(extents.at[split]) || extents.at[split] % count == 0,
                "cannot split a dimension of size %" PRId64 " into %" PRId64 " parts", extents.at[split], count);
        TRY(resize_extent(in, &extents.at[split], extent_limit(extents.at[split]) / count));
        TRY(resize_extent(in, &extents.at[joined], (WideSize)extent_limit(extents.at[joined]) * count));
        TRY(give(in, i, extents, operand_element(in, i)));
    }
    return STATUS_OK;
}

Status rule_collective_broadcast(Inference *in)
{
    TRY(check_data_operands(in));
    TRY(check_groups(in, DYNAMIC, GROUPS_PARTIAL));
    return give_all(in, (Types){operand_types(in).at, in->results.count});
}

Status rule_collective_permute(Inference *in)
{
    TRY(check_pairs(in));
    return rule_identity(in);
}

Status rule_process_id(Inference *in)
{
    return give(in, 0, NO_DIMS, type_integer(in->cx, 32, UNSIGNED));
}

Status rule_infeed(Inference *in)
{
    const Attribute *layouts = op_attribute(in->op, "layout");
    return layouts ? expect_count(in, "layouts", layouts->count, in->results.count - 1) : STATUS_OK;
}

Status rule_transfer(Inference *in)
{
    int64_t found = attribute_field_integer(op_attribute(in->op, "channel_handle"), "type", 0);
    bool with_host = op_integer(in->op, "is_host_transfer", 0);
    int expected = !with_host ? DEVICE_TO_DEVICE : in->op->kind == OP_SEND ? DEVICE_TO_HOST : HOST_TO_DEVICE;
    REQUIRE(in, found == expected, "has channel type %" PRId64 "; expected %d for a transfer %s", found, expected,
            with_host ? "with the host" : "between devices");
    return check_pairs(in);
}
