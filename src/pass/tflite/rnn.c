/* Simple recurrent cells, and SVDF. */
#include "pass/array/rows.h"
#include "pass/tflite/recurrent.h"

static void step_simply(Call *call, const Cell *cell, const Term *driven, Stored *states)
{
    Term sums = add(driven[0], fed_back(call, states[0], cell->weights + 1, driven[0]));
    sums = add(sums, unit_operand(call, cell->weights + 2, sums));
    Term output = term(call->builder, apply_activation(call, "fused_activation_function", sums.value));
    states[0].value = store_real(call, output, states[0].quantization);
}

/* A cell's operands are its weights for the input and for the state, its bias, and its state. */
static Cell simple_cell(int first, int extra_weights)
{
    return (Cell){step_simply, 1, first, first + 3, 1, extra_weights};
}

static Value *lower_simple(Call *call)
{
    Cell cell = simple_cell(1, 0);
    return run_forward(call, &cell);
}

static Value *lower_simple_both_ways(Call *call)
{
    return run_both_ways(call, (Cell[]){simple_cell(1, 10), simple_cell(5, 11)}, 9);
}

/* Each filter remembers its last few responses to the input, and weighs them; `rank` filters add up to a unit. */
static Value *lower_svdf(Call *call)
{
    enum { INPUT, FEATURE_WEIGHTS, TIME_WEIGHTS, BIAS, STATE };
    Builder *builder = call->builder;
    int64_t batch = value_shape(operand_of_rank(call, INPUT, 2, 2)).at[0], rank = integer_attribute(call, "rank", 1);
    Dims memory = value_shape(operand_of_rank(call, TIME_WEIGHTS, 2, 2));
    int64_t filters = memory.at[0], length = memory.at[1];
    EXPECT(call, length > 0 && filters % rank == 0, "has rank %" PRId64 " and time weights of shape %s", rank,
           dims_text(call->scratch, memory));
    Stored state = state_operand(call, STATE, batch);
    expect_same_shape(call, value_shape(state.value), DIMS(batch, filters * length));
    Term responses = dense_sums(call, stored_operand(call, INPUT), stored_operand(call, FEATURE_WEIGHTS), 1);
    expect_same_shape(call, value_shape(responses.value), DIMS(batch, filters));

    Value *older = slice_along(call, build_reshape(builder, state.value, DIMS(batch, filters, length)), 2, 1, length);
    Value *newest = build_reshape(builder, store_real(call, responses, state.quantization), DIMS(batch, filters, 1));
    state.value = build_concatenate(builder, VALUES(older, newest), 2);
    keep_state(call, STATE, state.value);

    Term past = real_term(call, state);
    past = multiply(past, spread_like(call, real_term(call, stored_operand(call, TIME_WEIGHTS)).value, past));
    Value *by_unit = build_reshape(builder, past.value, DIMS(batch, filters / rank, rank * length));
    Term sums = term(builder, reduce_over(call, OP_ADD, by_unit, DIMS(2)));
    if (optional_stored(call, BIAS).value)
        sums = add(sums, unit_operand(call, BIAS, sums));
    /* LiteRT's integer kernel leaves the activation to the range of the result. */
    const Quantization *result = result_quantization(call, 0);
    return result ? store_real(call, sums, result) : apply_activation(call, "fused_activation_function", sums.value);
}

const Lowering RECURRENT_LOWERINGS[] = {
#include "dialect/array/rnn.def"
    {NULL},
};
