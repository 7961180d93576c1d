/* The loop that all recurrent ops share. */
#include "pass/tflite/recurrent.h"

Term unit_operand(const Call *call, int index, Term like)
{
    Value *vector = term_cast_to(real_term(call, stored_operand(call, index)), term_element(like)).value;
    return term(call->builder, broadcast_along(call, vector, value_shape(like.value), value_rank(like.value) - 1));
}

Term fed_back(Call *call, Stored output, int index, Term like)
{
    Term sums = value_rank(operand(call, index)) == 1 ? real_term(call, output)
                                                      : dense_sums(call, output, stored_operand(call, index), 1);
    expect_same_shape(call, value_shape(sums.value), value_shape(like.value));
    return value_rank(operand(call, index)) == 1 ? multiply(sums, unit_operand(call, index, sums)) : sums;
}

/* What the inputs add to each gate does not depend on the state, so one product serves all steps. */
static void drive_gates(Call *call, const Cell *cell, Stored input, Stored extra, Term *driven)
{
    for (int gate = 0; gate < cell->gates; gate++) {
        Stored weights = optional_stored(call, cell->weights + gate);
        Stored extra_weights = extra.value ? optional_stored(call, cell->extra_weights + gate) : (Stored){0};
        /* An LSTM may do without its first gate. */
        if (!weights.value && gate == 0 && cell->gates > 1)
            continue;
        driven[gate] = dense_sums(call, input, weights, 1);
        if (!extra_weights.value)
            continue;
        Term more = dense_sums(call, extra, extra_weights, 1);
        expect_same_shape(call, value_shape(more.value), value_shape(driven[gate].value));
        driven[gate] = add(driven[gate], more);
    }
}

Stored state_operand(const Call *call, int index, int64_t batch)
{
    Stored state = stored_operand(call, index);
    int64_t count = type_element_count(state.value->type);
    EXPECT(call, batch > 0 && count % batch == 0, "has a state of type %s for a batch of %" PRId64,
           type_text(call->cx, state.value->type), batch);
    one_scale(call, state.quantization);
    state.value = build_reshape(call->builder, state.value, DIMS(batch, count / batch));
    return state;
}

static void take_step(Call *call, const Cell *cell, const Term *driven, Stored *states)
{
    const Type *before[MOST_STATES] = {0};
    for (int i = 0; i < cell->state_count; i++)
        before[i] = states[i].value->type;
    cell->step(call, cell, driven, states);
    for (int i = 0; i < cell->state_count; i++)
        EXPECT(call, states[i].value->type == before[i], "has a state of type %s, but its weights make a %s",
               type_text(call->cx, before[i]), type_text(call->cx, states[i].value->type));
}

static Value *loop_over_time(Call *call, const Cell *cell, const Term *driven, Stored *states, int time_axis,
                             bool backward)
{
    Builder outer = *call->builder;
    int64_t steps = value_shape(driven[cell->gates - 1].value).at[time_axis];
    Dims shape = dims_inserted(call->scratch, value_shape(states[0].value), time_axis, steps);
    Values carried = values_new(call->builder, 1 + cell->state_count);
    carried.at[0] = zeros_of(call, shape, states[0].value->type->element);
    for (int i = 0; i < cell->state_count; i++)
        carried.at[1 + i] = states[i].value;
    if (steps == 0)
        return carried.at[0];

    CountedLoop loop = counted_loop_begin(call->builder, steps, carried);
    *call->builder = loop.body;
    Term time = term(call->builder, loop.counter), now[MOST_GATES] = {0};
    time = backward ? subtract(number((double)steps - 1), time) : time;
    for (int gate = 0; gate < cell->gates; gate++)
        if (driven[gate].value)
            now[gate] = term(call->builder, build_read_entry(call->builder, driven[gate].value, time_axis, time.value));
    for (int i = 0; i < cell->state_count; i++)
        states[i].value = loop.carried.at[1 + i];
    take_step(call, cell, now, states);
    carried.at[0] = build_write_entry(call->builder, loop.carried.at[0], time_axis, time.value, states[0].value);
    for (int i = 0; i < cell->state_count; i++)
        carried.at[1 + i] = states[i].value;
    carried = counted_loop_end(&loop, carried);
    *call->builder = outer;
    for (int i = 0; i < cell->state_count; i++)
        states[i].value = carried.at[1 + i];
    return carried.at[0];
}

static Value *run_cell(Call *call, const Cell *cell, Stored input, Stored extra, bool backward)
{
    int rank = value_rank(input.value), time_axis = !integer_attribute(call, "time_major", 1);
    EXPECT(call, rank == 2 || rank == 3, "has an input of rank %d; expected 2 or 3", rank);
    Term driven[MOST_GATES] = {0};
    drive_gates(call, cell, input, extra, driven);
    Stored states[MOST_STATES] = {0};
    for (int i = 0; i < cell->state_count; i++)
        states[i] = state_operand(call, cell->states + i, value_shape(input.value).at[rank == 3 && !time_axis]);

    Value *output = rank == 3 ? loop_over_time(call, cell, driven, states, time_axis, backward) : NULL;
    if (!output)
        take_step(call, cell, driven, states);
    for (int i = 0; i < cell->state_count; i++)
        keep_state(call, cell->states + i, states[i].value);
    return output ? output : states[0].value;
}

Value *run_forward(Call *call, const Cell *cell)
{
    return run_cell(call, cell, stored_operand(call, 0), (Stored){0}, false);
}

/* An auxiliary input without weights of its own is the backward cell's whole input. */
Value *run_both_ways(Call *call, const Cell cells[2], int extra_input)
{
    Stored input = stored_operand(call, 0), extra = optional_stored(call, extra_input), none = {0};
    bool is_apart = extra.value && !optional_stored(call, cells[0].extra_weights + cells[0].gates - 1).value;
    Value *forward = run_cell(call, &cells[0], input, is_apart ? none : extra, false);
    Value *backward = run_cell(call, &cells[1], is_apart ? extra : input, is_apart ? none : extra, true);
    if (integer_attribute(call, "merge_outputs", 0)) {
        EXPECT(call, value_rank(forward) == value_rank(backward), "has inputs of different ranks");
        return build_concatenate(call->builder, VALUES(forward, backward), value_rank(forward) - 1);
    }
    give_result(call, 1, backward);
    return forward;
}
