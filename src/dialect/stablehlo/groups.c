#include "dialect/stablehlo/groups.h"

#include "dialect/ops.h"

Status declared_grid(Context *cx, const Op *module, GridPlace *grid)
{
    *grid = (GridPlace){op_integer(module, "mhlo.num_replicas", 1), op_integer(module, "mhlo.num_partitions", 1)};
    if (grid->replicas < 1 || grid->partitions < 1 || grid->replicas > MOST_PROCESSES / grid->partitions)
        return op_error(cx, module,
                        "has %" PRId64 " replicas of %" PRId64 " partitions; expected 1 to %d devices in all",
                        grid->replicas, grid->partitions, MOST_PROCESSES);
    return STATUS_OK;
}

bool op_spans_processes(const Op *op)
{
    switch (op->kind) {
    case OP_ALL_GATHER:
    case OP_ALL_REDUCE:
    case OP_ALL_TO_ALL:
    case OP_COLLECTIVE_BROADCAST:
    case OP_COLLECTIVE_PERMUTE:
    case OP_COLLECTIVE_REDUCE:
    case OP_PARTITION_ID:
    case OP_RECV:
    case OP_REDUCE_SCATTER:
    case OP_REPLICA_ID:
    case OP_SEND: return true;
    default: return false;
    }
}

typedef struct {
    bool spans_processes, starts_grid;
} Survey;

static Status survey_op(void *user, Op *op)
{
    Survey *survey = user;
    survey->spans_processes |= op_spans_processes(op);
    survey->starts_grid |= op->kind == OP_RUN_PARALLEL;
    return STATUS_OK;
}

Status needed_grid(Context *cx, const Op *module, GridPlace *grid)
{
    Survey survey = {0};
    if (op_integer(module, "mhlo.num_replicas", 1) != 1 || op_integer(module, "mhlo.num_partitions", 1) != 1)
        op_walk((Op *)module, survey_op, &survey);
    *grid = (GridPlace){1, 1};
    return survey.spans_processes && !survey.starts_grid ? declared_grid(cx, module, grid) : STATUS_OK;
}

int64_t op_channel(const Op *op)
{
    return attribute_field_integer(op_attribute(op, "channel_handle"), "handle", 0);
}

/* What the numbers in an op's groups stand for. */
typedef enum { CROSS_REPLICA, CROSS_PARTITION, CROSS_REPLICA_AND_PARTITION, FLATTENED_IDS } Grouping;

static Grouping grouping_of(const Op *op)
{
    if (op->kind == OP_SEND || op->kind == OP_RECV)
        return FLATTENED_IDS;
    if (op_channel(op) <= 0)
        return CROSS_REPLICA;
    if (op_attribute(op, "use_global_device_ids"))
        return FLATTENED_IDS;
    bool spans_both = op->kind == OP_ALL_GATHER || op->kind == OP_ALL_REDUCE || op->kind == OP_REDUCE_SCATTER;
    return spans_both ? CROSS_REPLICA_AND_PARTITION : CROSS_PARTITION;
}

static int64_t id_count(GridPlace place, Grouping grouping)
{
    if (grouping == FLATTENED_IDS)
        return grid_size(place);
    return grouping == CROSS_PARTITION ? place.partitions : place.replicas;
}

/* The processes that one row of ids stands for, seen from this one. A negative id fills up a short row. */
static Status processes_named(Context *cx, Arena *arena, const Op *op, GridPlace place, Dims ids, Dims *processes)
{
    Grouping grouping = grouping_of(op);
    int64_t replica = place.self / place.partitions, partition = place.self % place.partitions;
    int64_t copies = grouping == CROSS_REPLICA_AND_PARTITION ? place.partitions : 1;
    *processes = (Dims){NEW_ARRAY(arena, int64_t, ids.count * copies), 0};
    for (int64_t copy = 0; copy < copies; copy++) {
        for (int i = 0; i < ids.count; i++) {
            int64_t id = ids.at[i];
            if (id >= id_count(place, grouping))
                return op_error(cx, op,
                                "names process %" PRId64 ", but the grid has %" PRId64 " replicas of %" PRId64
                                " partitions",
                                id, place.replicas, place.partitions);
            if (id < 0)
                continue;
            const int64_t numbers[] = {[CROSS_REPLICA] = id * place.partitions + partition,
                                       [CROSS_PARTITION] = replica * place.partitions + id,
                                       [CROSS_REPLICA_AND_PARTITION] = id * place.partitions + copy,
                                       [FLATTENED_IDS] = id};
            processes->at[processes->count++] = numbers[grouping];
        }
    }
    return STATUS_OK;
}

typedef VECTOR(Dims) Groups;

static Status read_groups(Context *cx, Arena *arena, const Op *op, GridPlace place, const char *name, Groups *groups)
{
    const Attribute *rows = op_attribute(op, name);
    *groups = (Groups){0};
    if (rows && (rows->kind != ATTRIBUTE_DENSE || (rows->bytes.size && rows->type->shape.count != 2)))
        return op_error(cx, op, "can be run only with %s that are a matrix of process ids", name);
    Dims ids = attribute_integers(arena, rows);
    int width = ids.count ? (int)rows->type->shape.at[1] : 0;
    for (int first = 0; first < ids.count; first += width) {
        Dims processes;
        TRY(processes_named(cx, arena, op, place, (Dims){ids.at + first, width}, &processes));
        PUSH(arena, *groups, processes);
    }
    return STATUS_OK;
}

Status own_group(Context *cx, Arena *arena, const Op *op, GridPlace place, Dims *group)
{
    Groups groups;
    TRY(read_groups(cx, arena, op, place, "replica_groups", &groups));
    if (groups.count == 0)
        return processes_named(cx, arena, op, place, dims_range(arena, 0, (int)id_count(place, grouping_of(op))),
                               group);
    *group = NO_DIMS;
    for (int i = 0; i < groups.count; i++)
        if (dims_contain(groups.at[i], place.self))
            *group = groups.at[i];
    if (group->count == 0 && op->kind != OP_COLLECTIVE_BROADCAST && op->kind != OP_COLLECTIVE_REDUCE)
        return op_error(cx, op, "leaves process %" PRId64 " out of its groups", place.self);
    return STATUS_OK;
}

Status own_partner(Context *cx, Arena *arena, const Op *op, GridPlace place, PairRole role, int64_t *partner)
{
    Groups pairs;
    TRY(read_groups(cx, arena, op, place, "source_target_pairs", &pairs));
    *partner = -1;
    for (int i = 0; i < pairs.count; i++)
        if (pairs.at[i].count == 2 && pairs.at[i].at[role] == place.self)
            *partner = pairs.at[i].at[1 - role];
    return STATUS_OK;
}
