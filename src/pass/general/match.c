#include "pass/general/match.h"

#include <math.h>
#include <string.h>

#include "ir/element.h"

bool type_is_plain(const Type *type)
{
    return type_is_static(type) && !type->encoding && type->element->kind <= TYPE_COMPLEX;
}

static bool values_are_plain(Values values)
{
    for (int i = 0; i < values.count; i++)
        if (!type_is_plain(values.at[i]->type))
            return false;
    return true;
}

bool op_is_plain(const Op *op)
{
    return values_are_plain(op->results) && values_are_plain(op->operands);
}

bool op_is_stablehlo(const Op *op)
{
    return op_in_dialect(op, "stablehlo");
}

/* An op matches by any of these that is set. */
typedef struct {
    bool (*op_matches)(const Op *op);
    bool (*type_matches)(const Type *type);
    const bool *kinds;
} Search;

static bool holds(const Op *root, const Search *search)
{
    for (int i = 0; i < root->region_count; i++)
        FOR_EACH_BLOCK (block, &root->regions[i]) {
            if (search->type_matches && values_have_type(block->arguments, search->type_matches))
                return true;
            FOR_EACH_OP (op, block)
                if ((search->op_matches && search->op_matches(op)) || (search->kinds && search->kinds[op->kind]) ||
                    (search->type_matches && values_have_type(op->results, search->type_matches)) || holds(op, search))
                    return true;
        }
    return false;
}

bool op_holds(const Op *root, bool (*matches)(const Op *op))
{
    return holds(root, &(Search){.op_matches = matches});
}

bool op_holds_kind(const Op *root, OpKind kind)
{
    bool kinds[OP_KIND_COUNT] = {0};
    kinds[kind] = true;
    return op_holds_any_of(root, kinds);
}

bool op_holds_any_of(const Op *root, const bool kinds[OP_KIND_COUNT])
{
    return holds(root, &(Search){.kinds = kinds});
}

bool op_holds_type(const Op *root, bool (*matches)(const Type *type))
{
    return holds(root, &(Search){.type_matches = matches});
}

bool op_has_type(const Op *op, bool (*matches)(const Type *type))
{
    return values_have_type(op->operands, matches) || values_have_type(op->results, matches);
}

bool values_have_type(Values values, bool (*matches)(const Type *type))
{
    for (int i = 0; i < values.count; i++)
        if (matches(values.at[i]->type))
            return true;
    return false;
}

bool values_are_static(Values values)
{
    for (int i = 0; i < values.count; i++)
        if (!type_is_static(values.at[i]->type))
            return false;
    return true;
}

bool is_ranked(const Value *value)
{
    return value->type->kind == TYPE_TENSOR && !value->type->unranked;
}

const Op *op_root(const Op *op)
{
    while (op_parent(op))
        op = op_parent(op);
    return op;
}

Op *sole_user(const Value *value)
{
    return value_has_one_use(value) && value->uses->user->block == value_block(value) ? value->uses->user : NULL;
}

Value *under_reshape(Value *value)
{
    return defined_by(value, OP_RESHAPE) ? op_operand(value->op, 0) : value;
}

static bool has_own_effects(const Op *op)
{
    if (op->kind == OP_CUSTOM_CALL)
        return op->results.count == 0 || op_integer(op, "has_side_effect", 0) ||
               strncmp(op_string(op, "call_target_name"), "check.", 6) == 0;
    return !(op->traits & (TRAIT_PURE | TRAIT_TERMINATOR));
}

bool op_has_effects(const Op *op)
{
    return has_own_effects(op) || op_holds(op, has_own_effects);
}

bool op_maps_elements(const Op *op)
{
    if (op->kind == OP_BITCAST_CONVERT)
        return value_rank(op_operand(op, 0)) == value_rank(op_result(op));
    return op->traits & TRAIT_ELEMENTWISE;
}

bool op_is_view(const Op *op)
{
    return op->kind == OP_BROADCAST_IN_DIM || op->kind == OP_IOTA || op->kind == OP_RESHAPE ||
           op->kind == OP_TRANSPOSE || op->kind == OP_SLICE || op->kind == OP_REVERSE;
}

bool op_is_control_flow(const Op *op)
{
    return op->kind == OP_WHILE || op->kind == OP_IF || op->kind == OP_CASE;
}

OpKind combiner_kind(const Block *body)
{
    const Op *op = body->first;
    if (body->arguments.count != 2 || op->next != body->last || !(op->traits & TRAIT_COMMUTES))
        return OP_UNREGISTERED;
    const Value *x = op_operand(op, 0), *y = op_operand(op, 1);
    bool combines = x != y && x->block == body && y->block == body && op_operand(body->last, 0) == op_result(op);
    return combines ? op->kind : OP_UNREGISTERED;
}

const Attribute *known_elements(const Value *value)
{
    const Attribute *dense = value_constant(value);
    if (!dense || dense->kind != ATTRIBUTE_DENSE || dense->type != value->type || !type_is_plain(dense->type))
        return NULL;
    return dense->splat || (int64_t)dense->bytes.size == type_bytes(dense->type) ? dense : NULL;
}

const Attribute *known_splat(const Value *value)
{
    const Op *broadcast = defined_by(value, OP_BROADCAST_IN_DIM);
    const Attribute *dense = known_elements(broadcast ? op_operand(broadcast, 0) : value);
    return dense && dense->splat ? dense : NULL;
}

bool known_integer(const Value *value, int64_t *integer)
{
    const Attribute *splat = known_splat(value);
    if (!splat || !(type_is_integer(splat->type) || type_is_bool(splat->type)))
        return false;
    *integer = attribute_integer_at(splat, 0);
    return *integer >= 0 || !type_is_unsigned(splat->type);
}

bool known_float(const Value *value, double *number)
{
    const Attribute *splat = known_splat(value);
    if (!splat || !type_is_float(splat->type))
        return false;
    *number = attribute_float_at(splat, 0);
    return true;
}

bool known_to_be(const Value *value, int number)
{
    int64_t integer;
    double real;
    return known_integer(value, &integer) ? integer == number : known_float(value, &real) && real == number;
}

bool is_identity_of(OpKind combiner, const Value *scalar)
{
    double real;
    int64_t integer;
    if (known_float(scalar, &real))
        return real == (combiner == OP_MAXIMUM   ? -INFINITY
                        : combiner == OP_MINIMUM ? INFINITY
                                                 : combiner == OP_MULTIPLY);
    if (!known_integer(scalar, &integer))
        return false;
    if (type_is_bool(scalar->type))
        return integer == (combiner == OP_AND || combiner == OP_MINIMUM || combiner == OP_MULTIPLY);
    if (combiner != OP_MAXIMUM && combiner != OP_MINIMUM)
        return integer == (combiner == OP_AND ? -1 : combiner == OP_MULTIPLY);
    int64_t beyond =
        integer_wrap(scalar->type, (int64_t)((uint64_t)integer + (combiner == OP_MINIMUM ? 1 : UINT64_MAX)));
    return !type_is_unsigned(scalar->type) && (combiner == OP_MINIMUM ? beyond < integer : beyond > integer);
}

bool known_integers(Arena *arena, const Value *value, Dims *integers)
{
    const Attribute *dense = known_elements(value);
    if (!dense || !type_is_integer(dense->type) || type_element_count(dense->type) > 2 * (int64_t)MAX_RANK)
        return false;
    *integers = attribute_integers(arena, dense);
    return true;
}

Block *known_branch(const Op *op)
{
    int64_t choice;
    if (!known_integer(op_operand(op, 0), &choice))
        return NULL;
    if (op->kind == OP_IF)
        return op_body(op, !choice);
    return op_body(op, choice >= 0 && choice < op->region_count ? (int)choice : op->region_count - 1);
}

/* Small enough that sums and differences of a few cannot overflow. */
static bool known_moderate(const Value *value, int64_t *integer)
{
    const int64_t limit = INT64_MAX / 8;
    return type_is_integer(value->type) && known_integer(value, integer) && *integer > -limit && *integer < limit;
}

bool loop_counter(const Op *loop, int carry, Counter *counter)
{
    const Block *body = op_body(loop, 1);
    const Op *update = op_operand(body->last, carry)->op;
    if (!update || (update->kind != OP_ADD && update->kind != OP_SUBTRACT) ||
        op_operand(update, 0) != body->arguments.at[carry] || !known_moderate(op_operand(update, 1), &counter->step))
        return false;
    if (update->kind == OP_SUBTRACT)
        counter->step = -counter->step;
    return known_moderate(op_operand(loop, carry), &counter->start);
}

static int64_t trips_while(const Op *loop, const Value *goes_on)
{
    const Block *condition = op_body(loop, 0);
    int64_t limit;
    if (known_integer(goes_on, &limit))
        return limit ? -1 : 0;

    const Op *test = defined_by(goes_on, OP_COMPARE);
    Counter counter;
    if (!test || op_operand(test, 0)->block != condition || !known_moderate(op_operand(test, 1), &limit) ||
        !loop_counter(loop, op_operand(test, 0)->index, &counter))
        return -1;

    const char *direction = op_string(test, "comparison_direction");
    int64_t sign = direction[0] == 'L' ? 1 : direction[0] == 'G' ? -1 : 0;
    if (sign * counter.step <= 0)
        return -1;
    int64_t distance = sign * (limit - counter.start) + (direction[1] == 'E');
    int64_t trips = max64(0, divide_up(distance, sign * counter.step));
    int64_t last = counter.start + trips * counter.step;
    const Type *type = op_operand(test, 0)->type;
    bool wraps = integer_wrap(type, last) != last || (last < 0 && type_is_unsigned(type));
    return wraps ? -1 : trips;
}

int64_t loop_trip_count(const Op *loop)
{
    return trips_while(loop, op_operand(op_body(loop, 0)->last, 0));
}

static int64_t most_trips_while(const Op *loop, const Value *goes_on, int depth)
{
    const Op *conjunction = depth > 0 ? defined_by(goes_on, OP_AND) : NULL;
    if (!conjunction)
        return trips_while(loop, goes_on);
    int64_t first = most_trips_while(loop, op_operand(conjunction, 0), depth - 1);
    int64_t second = most_trips_while(loop, op_operand(conjunction, 1), depth - 1);
    return first < 0 || second < 0 ? max64(first, second) : min64(first, second);
}

int64_t loop_trip_limit(const Op *loop)
{
    return most_trips_while(loop, op_operand(op_body(loop, 0)->last, 0), 4);
}
