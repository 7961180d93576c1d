/* Tensors and variables that are laid out over the cores of a replica. */
#include "format/protobuf/wire.h"
#include "ir/spelling.h"
#include "pass/tensorflow_device/device.h"

/* Fields of XLA's OpSharding. */
enum { SHARDING_TILE_DEVICES = 4, SHARDING_IOTA_PERMUTATION = 10 };

static bool is_partitioned_input(const Op *op)
{
    return op->kind == OP_TF_TPU_PARTITIONED_INPUT || op->kind == OP_TF_TPU_PARTITIONED_INPUT_V2;
}

static bool is_first_version(const Op *op)
{
    return op->kind == OP_TF_TPU_PARTITIONED_INPUT || op->kind == OP_TF_TPU_PARTITIONED_OUTPUT;
}

static Values partitions_of(const Op *op)
{
    return is_partitioned_input(op) ? op->operands : op->results;
}

/* Into how many parts each of `rank` axes is cut; empty if every core has the whole. */
static Status first_version_counts(const Editor *editor, const Op *op, int rank, Dims *counts)
{
    int64_t axis = op_integer(op, "partition_dim", 0);
    if (axis < -1 || axis >= rank)
        return op_error(editor->cx, op, "cannot partition a tensor of rank %d along axis %" PRId64, rank, axis);
    *counts = dims_filled(editor->scratch, axis < 0 ? 0 : rank, 1);
    if (axis >= 0)
        counts->at[axis] = partitions_of(op).count;
    return STATUS_OK;
}

static Status convert_op(void *user, Op *op)
{
    const Editor *editor = user;
    Context *cx = editor->cx;
    if (!is_first_version(op))
        return STATUS_OK;
    if (op->operands.count == 0)
        return op_error(cx, op, "has no partitions");
    const Type *type = op_operand(op, 0)->type;
    if (is_resource(type) && tf_subtype(type))
        type = tf_subtype(type);
    if (type->kind != TYPE_TENSOR || type->unranked || is_resource(type))
        return op_error(cx, op, "takes %s; expected a tensor or variable of known rank", type_text(cx, type));
    Dims counts;
    TRY(first_version_counts(editor, op, type->shape.count, &counts));
    bool is_input = is_partitioned_input(op);
    Builder builder = builder_before(editor, op);
    Op *twin = build_op(&builder, is_input ? OP_TF_TPU_PARTITIONED_INPUT_V2 : OP_TF_TPU_PARTITIONED_OUTPUT_V2,
                        op->operands, values_types(editor->scratch, op->results), op->attributes, 0);
    op_set_attribute(cx, twin, "partition_dim", NULL);
    op_set_attribute(cx, twin, "partition_dims", integer_list(editor, counts, 64));
    op_set_attribute(cx, twin, "is_packed", is_input ? attribute_bool(cx, false) : NULL);
    replace_with_casts(editor, op, twin->results);
    return STATUS_OK;
}

Status convert_partitioned_ops(Context *cx, Op *module, const char *options)
{
    return edit_each_op(cx, module, options, convert_op);
}

typedef struct {
    Dims counts; /* as first_version_counts */
    Dims cores;  /* the partition that holds each tile, in row-major order of the tiles */
} Tiles;

static Status find_tiles(const Editor *editor, const Op *op, Tiles *tiles)
{
    Arena *scratch = editor->scratch;
    int count = partitions_of(op).count;
    if (is_first_version(op)) {
        int rank = (int)clamp64(op_integer(op, "partition_dim", 0), 0, MAX_RANK - 1) + 1;
        TRY(first_version_counts(editor, op, rank, &tiles->counts));
    } else {
        tiles->counts = attribute_integers(scratch, op_attribute(op, "partition_dims"));
    }
    bool fits = count > 0 && tiles->counts.count <= MAX_RANK;
    for (int i = 0; i < tiles->counts.count; i++)
        fits &= tiles->counts.at[i] > 0;
    if (!fits || (tiles->counts.count && dims_product(tiles->counts) != count))
        return op_error(editor->cx, op, "has %d partitions for the tiles %s", count, dims_text(scratch, tiles->counts));

    bool damaged = false;
    const Attribute *bytes = op_attribute(op, "_XlaSharding");
    Wire sharding = wire_open(bytes && tiles->counts.count ? bytes->bytes : (Bytes){"", 0}, &damaged);
    tiles->cores = wire_numbers(scratch, sharding, SHARDING_TILE_DEVICES, WIRE_VARINT);
    if (tiles->cores.count == 0)
        tiles->cores = dims_range(scratch, 0, count);
    fits = tiles->cores.count == count &&
           dims_is_identity(wire_numbers(scratch, sharding, SHARDING_IOTA_PERMUTATION, WIRE_VARINT)) && !damaged;
    for (int i = 0; fits && i < count; i++)
        fits = dims_contain(tiles->cores, i);
    return fits ? STATUS_OK : op_error(editor->cx, op, "has a sharding that does not list its %d cores", count);
}

static Value *join_tiles(Builder *builder, const Tiles *tiles, Values partitions)
{
    Values pieces = values_new(builder, partitions.count);
    for (int i = 0; i < pieces.count; i++)
        pieces.at[i] = partitions.at[tiles->cores.at[i]];
    for (int axis = tiles->counts.count - 1; axis >= 0; axis--) {
        int run = (int)tiles->counts.at[axis];
        pieces.count /= run;
        for (int i = 0; i < pieces.count; i++)
            pieces.at[i] = tf_concatenate(builder, values_range(pieces, i * run, run), axis);
    }
    return pieces.at[0];
}

static Values cut_tiles(Builder *builder, const Tiles *tiles, Value *whole)
{
    Values pieces = VALUES(whole), partitions = values_new(builder, tiles->cores.count);
    for (int axis = 0; axis < tiles->counts.count; axis++) {
        Values finer = NO_VALUES;
        for (int i = 0; i < pieces.count; i++)
            finer =
                values_join(builder, finer,
                            tf_split(builder, pieces.at[i], tf_integer(builder, axis), (int)tiles->counts.at[axis]));
        pieces = finer;
    }
    for (int i = 0; i < partitions.count; i++)
        partitions.at[tiles->cores.at[i]] = pieces.at[tiles->counts.count ? i : 0];
    return partitions;
}

/* Each access of the whole variable becomes one of every partition. */
static Status spread_accesses(const Editor *editor, const Op *input, const Tiles *tiles)
{
    FOR_EACH_USE (use, op_result(input)) {
        Op *access = use->user;
        bool reads = access->kind == OP_TF_READ_VARIABLE_OP;
        if (use->index != 0 || !(reads || access->kind == OP_TF_ASSIGN_VARIABLE_OP))
            return op_error(editor->cx, access, "takes a partitioned variable, which can only be read or assigned");
        Builder builder = builder_before(editor, access);
        Values pieces =
            reads ? values_new(&builder, input->operands.count) : cut_tiles(&builder, tiles, op_operand(access, 1));
        for (int i = 0; i < pieces.count; i++)
            if (reads)
                pieces.at[i] = tf_read_variable(&builder, op_operand(input, i),
                                                type_unranked(editor->cx, type_element(op_result(access)->type)));
            else
                tf_assign_variable(&builder, op_operand(input, i), pieces.at[i]);
        replace_with_casts(editor, access, reads ? VALUES(join_tiles(&builder, tiles, pieces)) : NO_VALUES);
    }
    return STATUS_OK;
}

static bool is_partitioned(const Op *op)
{
    return is_partitioned_input(op) || is_first_version(op) || op->kind == OP_TF_TPU_PARTITIONED_OUTPUT_V2;
}

static Status join_each(Editor *editor)
{
    OpList ops = ops_matching(editor->scratch, editor->module, is_partitioned);
    for (int i = 0; i < ops.count; i++) {
        Op *op = ops.at[i];
        Tiles tiles;
        TRY(find_tiles(editor, op, &tiles));
        Builder builder = builder_before(editor, op);
        if (!is_partitioned_input(op)) {
            replace_with_casts(editor, op, cut_tiles(&builder, &tiles, op_operand(op, 0)));
        } else if (is_resource(op_result(op)->type) && op->operands.count > 1) {
            TRY(spread_accesses(editor, op, &tiles));
            op_erase(op);
        } else {
            replace_with_casts(editor, op, VALUES(join_tiles(&builder, &tiles, op->operands)));
        }
    }
    return STATUS_OK;
}

Status join_partitions(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, join_each);
}
