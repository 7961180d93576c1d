/* Spreads out sparse tensors. One is stored as nested levels, each dense or compressed: first one for each dimension,
 * in any order, then one for the inside of the blocks along each dimension that has blocks. */
#include <string.h>

#include "format/tflite/reader.h"
#include "support/limits.h"

typedef struct {
    int64_t size, stride; /* in the dense tensor */
    bool compressed;
    Dims segments, indices; /* the entries under node n of the level above are segments[n] to before segments[n + 1] */
} Level;

typedef struct {
    Level levels[2 * MAX_RANK];
    int depth;
    const char *stored;
    int64_t stored_count;
    char *dense;
    size_t element_bytes;
} Spreading;

/* A union of vectors of int32, uint16 or uint8. */
static Dims read_index_vector(const Reader *reader, FlatTable level, int tag_slot)
{
    int64_t tag = flat_integer(level, tag_slot, 1, 0);
    int width = tag == 1 ? 4 : tag == 2 ? 2 : 1;
    Dims values = read_integers(reader, flat_table(level, tag_slot + 1), 0, width);
    for (int i = 0; i < values.count; i++)
        values.at[i] &= (INT64_C(1) << (8 * width)) - 1;
    return values;
}

static bool read_levels(const Reader *reader, FlatTable sparsity, Dims shape, Spreading *spreading)
{
    Dims order = read_integers(reader, sparsity, SPARSITY_ORDER, 4);
    Dims blocked = read_integers(reader, sparsity, SPARSITY_BLOCK_MAP, 4);
    FlatVector tables = flat_vector(sparsity, SPARSITY_LEVELS, FLAT_OFFSET_BYTES);
    if (blocked.count > shape.count || order.count != shape.count + blocked.count || tables.count != order.count)
        return false;
    spreading->depth = order.count;
    Dims sizes = dims_copy(reader->scratch, shape), strides = dims_strides(reader->scratch, shape);
    for (int i = order.count - 1; i >= 0; i--) {
        FlatTable table = flat_table_at(tables, i);
        bool inside_block = i >= shape.count;
        int64_t entry = order.at[i];
        if (entry < 0 || entry >= order.count || dims_find(order, entry) != i || inside_block != (entry >= shape.count))
            return false;
        int64_t axis = inside_block ? blocked.at[entry - shape.count] : entry;
        if (axis < 0 || axis >= shape.count)
            return false;
        int64_t size = inside_block ? flat_integer(table, LEVEL_SIZE, 4, 0) : sizes.at[axis];
        if (size <= 0 || sizes.at[axis] % size != 0)
            return false;
        spreading->levels[i] = (Level){size, strides.at[axis], flat_integer(table, LEVEL_IS_SPARSE, 1, 0) != 0,
                                       read_index_vector(reader, table, LEVEL_SEGMENTS_TAG),
                                       read_index_vector(reader, table, LEVEL_INDICES_TAG)};
        sizes.at[axis] /= size;
        strides.at[axis] *= size;
    }
    return true;
}

static bool spread(const Spreading *spreading, int depth, int64_t node, int64_t position)
{
    if (depth == spreading->depth) {
        size_t size = spreading->element_bytes;
        if (node < spreading->stored_count)
            memcpy(spreading->dense + (size_t)position * size, spreading->stored + (size_t)node * size, size);
        return node < spreading->stored_count;
    }
    const Level *level = &spreading->levels[depth];
    if (level->compressed && node + 1 >= level->segments.count)
        return false;
    int64_t first = level->compressed ? level->segments.at[node] : node * level->size;
    int64_t end = level->compressed ? level->segments.at[node + 1] : first + level->size;
    if (level->compressed && (end < first || end > level->indices.count || end - first > level->size))
        return false;
    for (int64_t child = first; child < end; child++) {
        int64_t index = level->compressed ? level->indices.at[child] : child - first;
        if (index >= level->size || !spread(spreading, depth + 1, child, position + index * level->stride))
            return false;
    }
    return true;
}

Status densify(Reader *reader, FlatTable sparsity, const Type *type, int64_t count, const char **data)
{
    Spreading spreading = {.stored = *data, .stored_count = count, .element_bytes = (size_t)type_element_bytes(type)};
    const char *shape = dims_text(reader->scratch, type->shape);
    READER_REQUIRE(reader, type_bytes(type) < MOST_EXPANDED_BYTES - reader->expanded_bytes,
                   "a sparse tensor of shape %s is too large; made dense, they can take %" PRId64 " GiB in all", shape,
                   MOST_EXPANDED_BYTES >> 30);
    reader->expanded_bytes += type_bytes(type);
    READER_REQUIRE(reader, read_levels(reader, sparsity, type->shape, &spreading),
                   "the levels of a sparse tensor do not fit its shape %s", shape);
    *data = spreading.dense = arena_allocate_blob(reader->cx->arena, (size_t)type_bytes(type));
    memset(spreading.dense, 0, (size_t)type_bytes(type));
    READER_REQUIRE(reader, spread(&spreading, 0, 0, 0), "a sparse tensor of shape %s has an index out of range", shape);
    return STATUS_OK;
}
