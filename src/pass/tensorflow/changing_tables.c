/* A table is three globals: its keys in order, its values, and how many there are.
 * The room beyond those holds the largest key, which keeps the whole in order. */
#include "pass/tensorflow/changing_tables.h"

#include "dialect/ml_program/build.h"
#include "pass/array/walk.h"
#include "pass/general/match.h"
#include "pass/tensorflow/frontend.h"

/* How many more entries than its first op gives it a table can hold. Each change sorts them all. */
enum { SPARE_ENTRIES = 1 << 14 };

typedef struct {
    const char *names[3];
    const Type *types[3];
} Storage;

bool changes_table(const Op *op)
{
    return op->kind == OP_TF_LOOKUP_TABLE_INSERT_V2 || op->kind == OP_TF_LOOKUP_TABLE_REMOVE_V2;
}

bool table_changes(const Op *module, const Value *handle)
{
    return defined_by(handle, OP_TF_MUTABLE_HASH_TABLE_V2) && op_holds(module, changes_table);
}

static const Type *declared_element(const Call *call, const char *name)
{
    const Attribute *found = op_attribute(call->operands.at[0]->op, name);
    const Type *element = found && found->kind == ATTRIBUTE_TYPE ? found->type : NULL;
    EXPECT(call, element && element->kind <= TYPE_FLOAT, "takes a table whose %s is not a real number's", name);
    return element;
}

static const Storage *storage_of(const Call *call, int64_t first_count)
{
    Map *all = &((Handles *)call->user)->storage;
    Storage *storage = map_get(all, call->operands.at[0]);
    if (storage)
        return storage;
    map_put(call->scratch, all, call->operands.at[0], storage = NEW(call->scratch, Storage));
    const Type *key = declared_element(call, "key_dtype");
    expect_table_types(call, key, declared_element(call, "value_dtype"), first_count);
    Dims room = DIMS(first_count + SPARE_ENTRIES);
    storage->types[0] = tensor_of(call, room, key);
    storage->types[1] = tensor_of(call, room, declared_element(call, "value_dtype"));
    storage->types[2] = tensor_of(call, NO_DIMS, type_i32(call->cx));
    Builder outside = {call->cx, call->scratch, op_body(call->walk->module, 0), .loc = call->builder->loc};
    for (int i = 0; i < 3; i++) {
        int64_t bits = i ? 0 : ~(INT64_MIN >> (64 - key->bits));
        storage->names[i] = fresh_symbol(call, "tensel.table");
        build_global(&outside, storage->names[i], attribute_splat(call->cx, storage->types[i], &bits));
    }
    return storage;
}

static Table loaded(const Call *call, const Storage *storage)
{
    Value *parts[3];
    for (int i = 0; i < 3; i++)
        parts[i] = build_global_load(call->builder, storage->names[i], storage->types[i]);
    return (Table){parts[0], parts[1], .count = parts[2]};
}

Table load_table(const Call *call)
{
    return loaded(call, storage_of(call, 0));
}

/* Flat, and of the table's own elements. */
static Value *given_entries(const Call *call, int index, const Type *stored)
{
    Value *given = operand(call, index);
    EXPECT(call, given->type->element == stored->element, "has operand %d of type %s, which does not fit its table",
           index, type_text(call->cx, given->type));
    return build_reshape(call->builder, given, DIMS(type_element_count(given->type)));
}

/* After a stable sort the last of each run of equal keys is the latest word on that key: it stays if it is live. The
 * spare room comes first, so that it has no word on the largest key. */
void change_table(const Call *call)
{
    Builder *builder = call->builder;
    const Storage *storage = storage_of(call, type_element_count(operand(call, 1)->type));
    Table table = loaded(call, storage);
    bool removes = call->op->kind == OP_TF_LOOKUP_TABLE_REMOVE_V2;
    Value *keys = given_entries(call, 1, table.keys->type);
    Value *values = removes ? zeros_of(call, value_shape(keys), table.values->type->element)
                            : given_entries(call, 2, table.values->type);
    expect_same_shape(call, value_shape(values), value_shape(keys));
    Term places = positions_along(call, value_shape(table.keys), 0);
    Term live = less(places, changes_table(call->op) ? spread_like(call, table.count, places) : number(0));
    Value *parts[][2] = {{table.keys, keys}, {table.values, values}, {live.value}}, *joined[3];
    parts[2][1] = build_splat(builder, tensor_of(call, value_shape(keys), term_element(live)), !removes);
    for (int i = 0; i < 3; i++)
        joined[i] = build_concatenate(builder, VALUES(build_reverse(builder, parts[i][0], DIMS(0)), parts[i][1]), 0);
    Values sorted = build_sort_by_first(call->builder, (Values){joined, 3}, 0, "LT");

    int64_t all = value_shape(joined[0]).at[0], room = value_shape(table.keys).at[0];
    Term earlier = term(builder, slice_along(call, sorted.at[0], 0, 0, all - 1));
    Term differs = not_equal(earlier, term(builder, slice_along(call, sorted.at[0], 0, 1, all)));
    Value *is_last =
        build_pad_along(call->builder, differs.value, build_scalar(builder, term_element(live), 1), 0, 0, 1);
    Term stays = both(term(builder, is_last), term(builder, sorted.at[2])), count = count_of(call, stays);
    assert_at_run(call, less_equal(count, number((double)room)),
                  arena_format(call->scratch, "grows a table past its room of %" PRId64 " entries", room));
    Term kept = term(builder, slice_along(call, compacted(call, sorted.at[0], stays), 0, 0, room));
    Term in_use = less(places, spread_like(call, count.value, places));
    kept = choose(in_use, kept, spread_like(call, build_identity(call->builder, OP_MINIMUM, term_element(kept)), kept));
    build_global_store(builder, storage->names[0], kept.value);
    build_global_store(builder, storage->names[1], slice_along(call, compacted(call, sorted.at[1], stays), 0, 0, room));
    build_global_store(builder, storage->names[2], count.value);
}
