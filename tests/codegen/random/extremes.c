/* Random ops with small results, whose distances overflow 32 bits, and whose products of sizes overflow 64. */
#include <sys/mman.h>

#include "codegen/random/generator.h"
#include "ir/element.h"

enum { PAGE_BYTES = 4096, FILLED_COLUMNS = 20 };

/* Elements are set far apart, and all is cut away again but the surroundings of one. */
void add_extreme_pad(Generator *generator)
{
    Arena *arena = generator->arena;
    Dims shape = any_shape(generator, (int)between(generator, 1, 3), generator->budget);
    Dims low = dims_new(arena, shape.count), high = dims_new(arena, shape.count), gaps = dims_new(arena, shape.count);
    for (int axis = 0; axis < shape.count; axis++) {
        if (one_in(generator, 3))
            continue;
        shape.at[axis] = clamp64(shape.at[axis], 1, 12);
        gaps.at[axis] = one_in(generator, 4) ? 0 : any_extreme_size(generator);
        low.at[axis] = between(generator, 0, 3) - between(generator, 0, shape.at[axis] - 1) * (gaps.at[axis] + 1);
        if (!gaps.at[axis])
            low.at[axis] = any_extreme_size(generator) * (one_in(generator, 2) ? 1 : -1);
        high.at[axis] = between(generator, 1, 9) - low.at[axis] - (shape.at[axis] - 1) * (gaps.at[axis] + 1) - 1;
    }
    Value *x = value_of(generator, shape, any_element(generator));
    offer(generator, build_pad(generator->builder, x, value_of(generator, NO_DIMS, x->type->element), low, high, gaps));
}

void add_extreme_slice(Generator *generator)
{
    Value *x = any_value(generator);
    Dims start = dims_new(generator->arena, value_rank(x)), strides = dims_filled(generator->arena, start.count, 1);
    for (int axis = 0; axis < start.count; axis++) {
        start.at[axis] = between(generator, 0, value_shape(x).at[axis] / 2);
        if (one_in(generator, 2))
            strides.at[axis] = one_in(generator, 3) ? INT64_MAX / 2 : any_extreme_size(generator);
    }
    generator->program->has_extreme_sizes = true;
    offer(generator, build_slice(generator->builder, x, start, value_shape(x), strides));
}

/* No elements, along axes whose product would overflow without the zero. */
void add_extreme_emptiness(Generator *generator)
{
    Builder *builder = generator->builder;
    const Type *element = any_integer_element(generator);
    Dims shape = DIMS(0, 0, 0, between(generator, 1, 9));
    for (int axis = 1; axis < 3; axis++)
        shape.at[axis] = any_extreme_size(generator);
    Dims order = any_permutation(generator, shape.count), places = dims_inverse(generator->arena, order);
    Value *x = new_argument(generator, shaped(generator, shape, element), "");
    x = build_transpose(builder, build_reverse(builder, build_binary(builder, OP_ADD, x, x), any_axes(generator, 4, 2)),
                        order);
    offer(generator, build_reduce(builder, OP_ADD, x, neutral_value(generator, OP_ADD, element), (Dims){places.at, 3}));
}

static void unmap(void *mapping)
{
    (void)munmap((void *)((Bytes *)mapping)->at, ((Bytes *)mapping)->size);
}

/* A matrix of many gigabytes. It takes no memory, as only the two ends of each row are not zero. */
static Value *vast_argument(Generator *generator, const Type *element)
{
    int64_t rows = between(generator, 2, 19), columns = min64(any_extreme_size(generator), (INT64_C(1) << 33) + 5);
    columns >>= between(generator, 0, 3);
    const Type *type = shaped(generator, DIMS(rows, columns), element);
    Bytes *mapping = NEW(generator->arena, Bytes);
    mapping->size = (size_t)type_bytes(type) + (size_t)2 * PAGE_BYTES;
    char *data = mmap(NULL, mapping->size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(data, MAP_FAILED);
    mapping->at = data;
    arena_on_free(generator->arena, unmap, mapping);
    for (int64_t row = 0; row <= rows; row++) {
        int64_t first = max64(row * columns - FILLED_COLUMNS, 0);
        char *page = data + first * type_element_bytes(type) / PAGE_BYTES * PAGE_BYTES;
        assert_int_equal(mprotect(page, (size_t)2 * PAGE_BYTES, PROT_READ | PROT_WRITE), 0);
        for (int64_t i = first; i < min64(row * columns + FILLED_COLUMNS, rows * columns); i++)
            if (type_is_float(type))
                element_set_float(type, data, i, (double)between(generator, 1, SMALL));
            else
                element_set_integer(type, data, i, between(generator, 1, SMALL));
    }
    return new_argument(generator, type, data);
}

static Value *vast_places(Generator *generator, Dims shape, int64_t first, int64_t last)
{
    const Type *element = last > INT32_MAX || one_in(generator, 2)
                              ? type_integer(generator->cx, last > UINT32_MAX ? 64 : 32, UNSIGNED)
                              : plain_i32(generator);
    const Type *type = shaped(generator, shape, element);
    void *data = arena_allocate_blob(generator->arena, (size_t)type_bytes(type));
    for (int64_t i = 0; i < type_element_count(type); i++)
        element_set_integer(type, data, i, between(generator, first, last));
    return value_with_data(generator, type, data);
}

/* Later ops read it through this view. */
void add_part_of_vast(Generator *generator)
{
    Builder *builder = generator->builder;
    const Type *element = one_in(generator, 2) ? any_float_element(generator) : any_integer_element(generator);
    Value *x = vast_argument(generator, element);
    int64_t rows = value_shape(x).at[0], columns = value_shape(x).at[1];
    int64_t width = one_in(generator, 2) ? 1 : between(generator, 2, FILLED_COLUMNS - 2);
    int64_t start = one_in(generator, 2) ? 0 : columns - width - 2, count = between(generator, 1, 20);
    if (one_in(generator, 2)) {
        x = build_slice(builder, x, DIMS(0, start), DIMS(rows, start + width), NO_DIMS);
    } else if (one_in(generator, 3)) {
        Value *column = vast_places(generator, NO_DIMS, start, start + 2);
        x = build_value(builder, OP_DYNAMIC_SLICE, VALUES(x, splat_like(generator, column, 1), column),
                        shaped(generator, DIMS(rows - 1, width), element),
                        parsed(generator, "{slice_sizes = array<i64: %d, %d>}", (int)rows - 1, (int)width));
    } else {
        bool of_rows = one_in(generator, 2);
        Value *places = vast_places(generator, DIMS(count), of_rows ? 0 : start, of_rows ? rows : start + width);
        x = build_value(builder, OP_GATHER, VALUES(x, places),
                        shaped(generator, DIMS(count, of_rows ? width : rows), element),
                        parsed(generator,
                               "{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [%d], "
                               "start_index_map = [%d], index_vector_dim = 1>, slice_sizes = array<i64: %d, %d>}",
                               !of_rows, !of_rows, of_rows ? 1 : (int)rows, of_rows ? (int)width : 1));
    }
    offer(generator, mark_small(generator, x));
}
