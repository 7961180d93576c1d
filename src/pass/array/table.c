#include "pass/array/table.h"

#include <stdlib.h>

#include "ir/element.h"
#include "pass/general/match.h"

typedef struct {
    int64_t key, position;
} Pair;

static int compare_pairs(const void *first, const void *second)
{
    const Pair *a = first, *b = second;
    return a->key != b->key ? (a->key < b->key ? -1 : 1) : (a->position > b->position) - (a->position < b->position);
}

static Value *permuted(const Call *call, Value *vector, Dims order)
{
    const Attribute *dense = known_elements(vector);
    if (!dense)
        return take_along(call, vector, 0, build_integers(call->builder, order, type_i32(call->cx)), 0);
    void *data = arena_allocate_blob(call->cx->arena, (size_t)type_bytes(vector->type));
    for (int i = 0; i < order.count; i++)
        element_set_bits(dense->type, data, i,
                         element_bits(dense->type, dense->bytes.at, dense->splat ? 0 : order.at[i]));
    return build_constant(call->builder, attribute_dense(call->cx, vector->type, data));
}

static Table sorted_table(const Call *call, Value *keys, Value *values)
{
    if (!known_elements(keys)) {
        Values sorted = build_sort_by_first(call->builder, VALUES(keys, values), 0, "LT");
        return (Table){sorted.at[0], sorted.at[1]};
    }
    Dims order = dims_copy(call->scratch, attribute_integers(call->scratch, known_elements(keys)));
    Pair *pairs = NEW_ARRAY(call->scratch, Pair, order.count);
    for (int i = 0; i < order.count; i++)
        pairs[i] = (Pair){order.at[i], i};
    qsort(pairs, (size_t)order.count, sizeof(Pair), compare_pairs);
    for (int i = 0; i < order.count; i++)
        order.at[i] = pairs[i].position;
    return (Table){permuted(call, keys, order), permuted(call, values, order)};
}

void expect_table_types(const Call *call, const Type *key, const Type *value, int64_t count)
{
    EXPECT(call, type_is_integer(key) && !type_is_unsigned(key) && !type_is_complex(value) && count < INT32_MAX / 2,
           "needs signed integer keys and real values");
}

Table *table_from_operands(const Call *call)
{
    Value *keys = operand_of_rank(call, 1, 1, 1), *values = operand(call, 2);
    expect_table_types(call, keys->type, values->type, type_element_count(keys->type));
    expect_same_shape(call, value_shape(values), value_shape(keys));
    Table *table = NEW(call->scratch, Table);
    *table = sorted_table(call, keys, values);
    *table = (Table){settled(call, table->keys), settled(call, table->values), call->op};
    return table;
}

static Term entries_at(const Call *call, Value *vector, Term positions)
{
    return term(call->builder, take_along(call, vector, 0, positions.value, 0));
}

/* Whether the position is in use, and its key compares so with the wanted one. */
static Term key_is(const Call *call, const Table *table, Term position, const char *direction, Term wanted)
{
    Term holds = term_compare(direction, entries_at(call, table->keys, position), wanted);
    return table->count ? both(holds, less(position, spread_like(call, table->count, position))) : holds;
}

Value *table_find_operand(const Call *call, const Table *table)
{
    Term wanted = operand_term(call, 1), otherwise = spread_like(call, scalar_operand(call, 2), wanted);
    int64_t count = type_element_count(table->keys->type);
    if (!count)
        return otherwise.value;
    Term position = term(call->builder, zeros_of(call, value_shape(wanted.value), type_i32(call->cx)));
    for (int64_t reach = count; reach > 1; reach -= reach / 2) {
        int64_t step = reach / 2;
        Term further = add(position, number((double)step));
        position = choose(key_is(call, table, further, "LE", wanted), further, position);
    }
    return choose(key_is(call, table, position, "EQ", wanted), entries_at(call, table->values, position), otherwise)
        .value;
}
