#include "pass/shard/tiling.h"

#include <string.h>

#include "dialect/ops.h"
#include "dialect/stablehlo/groups.h"
#include "ir/symbol.h"

Dims permuted_array(Arena *arena, Dims elements, Dims shape, Dims order)
{
    Dims strides = dims_pick(arena, dims_strides(arena, shape), order), sizes = dims_pick(arena, shape, order);
    Dims index = dims_new(arena, order.count), permuted = dims_new(arena, elements.count);
    for (int i = 0; i < permuted.count; i++, dims_advance(index, sizes)) {
        int64_t place = 0;
        for (int axis = 0; axis < index.count; axis++)
            place += index.at[axis] * strides.at[axis];
        permuted.at[i] = elements.at[place];
    }
    return permuted;
}

/* After a mistake it reads nothing more. */
typedef struct {
    Arena *arena;
    const char *at;
    bool failed;
} Reader;

typedef VECTOR(int64_t) Numbers;
typedef VECTOR(Bytes) Names;

static bool take(Reader *reader, const char *word)
{
    reader->at += strspn(reader->at, " \t\r\n");
    bool found = !reader->failed && strncmp(reader->at, word, strlen(word)) == 0;
    reader->at += found ? strlen(word) : 0;
    return found;
}

static void expect(Reader *reader, const char *word)
{
    reader->failed |= !take(reader, word);
}

static int64_t take_number(Reader *reader)
{
    take(reader, "");
    int64_t number = 0;
    const char *start = reader->at;
    for (; *reader->at >= '0' && *reader->at <= '9' && number <= MOST_PROCESSES; reader->at++)
        number = 10 * number + *reader->at - '0';
    reader->failed |= reader->at == start || number > MOST_PROCESSES;
    return number;
}

/* With commas between them, and then `end`. */
static Dims take_numbers(Reader *reader, const char *end)
{
    Numbers numbers = {0};
    do
        PUSH(reader->arena, numbers, take_number(reader));
    while (take(reader, ","));
    expect(reader, end);
    return (Dims){numbers.at, numbers.count};
}

static bool is_permutation(Arena *arena, Dims numbers, int64_t count)
{
    return numbers.count == count && dims_complement(arena, numbers.count, numbers).count == 0;
}

/* XLA's own form: {replicated}, {devices=[2,2]0,2,1,3} or {devices=[2,1,2]<=[2,2]T(1,0) last_tile_dim_replicate}. */

static Dims take_device_order(Reader *reader, int64_t count)
{
    if (!take(reader, "<=["))
        return take_numbers(reader, "");
    Dims shape = take_numbers(reader, "]");
    Dims order = take(reader, "T(") ? take_numbers(reader, ")") : dims_range(reader->arena, 0, shape.count);
    if (reader->failed || dims_product(shape) != count || !is_permutation(reader->arena, order, shape.count))
        return NO_DIMS;
    return permuted_array(reader->arena, dims_range(reader->arena, 0, (int)count), shape, order);
}

Status hlo_tiling(Context *cx, Arena *arena, const Op *op, int rank, Tiling *tiling)
{
    Reader reader = {arena, attribute_field_string(op->attributes, "mhlo.sharding")};
    *tiling = (Tiling){dims_filled(arena, rank + 1, 1), dims_new(arena, 1)};
    if (take(&reader, "{replicated") || take(&reader, "{manual"))
        return STATUS_OK;
    expect(&reader, "{devices=[");
    Dims tiles = take_numbers(&reader, "]");
    int64_t count = dims_product(tiles);
    bool fits = !reader.failed && tiles.count >= rank && count > 0 && count <= MOST_PROCESSES;
    tiling->devices = fits ? take_device_order(&reader, count) : NO_DIMS;
    if (!fits || reader.failed || !is_permutation(arena, tiling->devices, count))
        return op_error(cx, op, "needs an mhlo.sharding that spreads a tensor of rank %d over the devices", rank);
    for (int axis = 0; axis < tiles.count; axis++)
        tiling->shape.at[axis < rank ? axis : rank] *= tiles.at[axis];
    return STATUS_OK;
}

/* Shardy's form: <@mesh, [{"x", "y"}, {?}], replicated={"z"}>, where the mesh is <["x"=2, "y"=2, "z"=2]>. */

typedef struct {
    Names axes;
    Numbers sizes;
    Dims devices;
} Mesh;

/* The text between the quotes, as it is written. */
static Bytes take_name(Reader *reader)
{
    expect(reader, "\"");
    const char *start = reader->at;
    while (!reader->failed && *reader->at && *reader->at != '"')
        reader->at += reader->at[0] == '\\' && reader->at[1] ? 2 : 1;
    Bytes name = {start, (size_t)(reader->at - start)};
    expect(reader, "\"");
    return name;
}

static int place_of(Names names, Bytes name)
{
    int place = names.count - 1;
    while (place >= 0 && !bytes_equal(names.at[place], name))
        place--;
    return place;
}

/* A set in braces. A part of an axis is never manual, so those are left out. */
static Names take_axes(Reader *reader)
{
    Names names = {0};
    expect(reader, "{");
    for (; !reader->failed && !take(reader, "}"); take(reader, ",")) {
        if (take(reader, "?"))
            continue;
        Bytes name = take_name(reader);
        if (!take(reader, ":("))
            PUSH(reader->arena, names, name);
        else if (take_numbers(reader, ")").count)
            take_number(reader);
    }
    return names;
}

static Mesh take_mesh(Reader *reader)
{
    Mesh mesh = {0};
    expect(reader, "mesh<");
    expect(reader, "[");
    for (; !reader->failed && !take(reader, "]"); take(reader, ",")) {
        PUSH(reader->arena, mesh.axes, take_name(reader));
        expect(reader, "=");
        PUSH(reader->arena, mesh.sizes, take_number(reader));
    }
    int64_t count = dims_product((Dims){mesh.sizes.at, mesh.sizes.count});
    reader->failed |= count < 1 || count > MOST_PROCESSES || mesh.axes.count > MAX_RANK;
    if (take(reader, ",") && take(reader, "device_ids") && take(reader, "=") && take(reader, "["))
        mesh.devices = take_numbers(reader, "]");
    else if (!reader->failed)
        mesh.devices = dims_range(reader->arena, 0, (int)count);
    reader->failed |= !take(reader, ">") || !is_permutation(reader->arena, mesh.devices, count);
    return mesh;
}

static Mesh take_mesh_or_name(Reader *reader, const Op *op)
{
    if (!take(reader, "@"))
        return take_mesh(reader);
    Bytes name = *reader->at == '"' ? take_name(reader) : (Bytes){reader->at, strcspn(reader->at, ", ")};
    reader->at += name.at == reader->at ? name.size : 0;
    const Op *mesh = symbol_find(op, arena_format(reader->arena, "%.*s", (int)name.size, name.at));
    Reader definition = {reader->arena, mesh && mesh->kind == OP_SDY_MESH ? op_string(mesh, "mesh") : ""};
    expect(&definition, "#sdy.");
    Mesh found = take_mesh(&definition);
    reader->failed |= definition.failed;
    return found;
}

static Tiling take_sharding(Reader *reader, const Op *op, Names manual, int rank)
{
    Arena *arena = reader->arena;
    expect(reader, "<");
    Mesh mesh = take_mesh_or_name(reader, op);
    expect(reader, ",");
    expect(reader, "[");
    Tiling tiling = {dims_filled(arena, rank + 1, 1)};
    Dims order = {NEW_ARRAY(arena, int64_t, mesh.axes.count), 0}, sizes = {mesh.sizes.at, mesh.sizes.count};
    for (int axis = 0; axis < rank && !reader->failed; axis++, take(reader, ",")) {
        Names names = take_axes(reader);
        for (int i = 0; i < names.count && !reader->failed; i++) {
            int place = place_of(mesh.axes, names.at[i]);
            reader->failed |= place < 0 || dims_contain(order, place);
            if (reader->failed || place_of(manual, names.at[i]) < 0)
                continue;
            order.at[order.count++] = place;
            tiling.shape.at[axis] *= sizes.at[place];
        }
        if (take(reader, "p"))
            take_number(reader);
    }
    expect(reader, "]");
    if (take(reader, ",") && take(reader, "replicated") && take(reader, "="))
        take_axes(reader);
    expect(reader, ">");
    if (reader->failed)
        return tiling;
    tiling.shape.at[rank] = mesh.devices.count / dims_product(tiling.shape);
    order = dims_join(arena, order, dims_complement(arena, sizes.count, order));
    tiling.devices = permuted_array(arena, mesh.devices, sizes, order);
    return tiling;
}

Status shardy_tilings(Context *cx, Arena *arena, const Op *op, const char *name, Values values, Tiling *tilings)
{
    Reader axes = {arena, op_string(op, "manual_axes")}, reader = {arena, op_string(op, name)};
    expect(&axes, "#sdy<manual_axes");
    Names manual = take_axes(&axes);
    expect(&reader, "#sdy.sharding_per_value<[");
    for (int i = 0; i < values.count; i++, take(&reader, ","))
        tilings[i] = take_sharding(&reader, op, manual, value_rank(values.at[i]));
    expect(&reader, "]");
    if (axes.failed || reader.failed)
        return op_error(
            cx, op,
            "needs %s that spread each of %d values over a known mesh of at most %d devices, with no unreduced axes",
            name, values.count, MOST_PROCESSES);
    return STATUS_OK;
}
