/* Long short-term memories, with optional peepholes, coupled gates, layer normalization and projection. An integer cell
 * takes its products in integers, and rounds and saturates between its stages where LiteRT's fixed-point one does. */
#include "format/tflite/schema.h"
#include "pass/array/rows.h"
#include "pass/tflite/recurrent.h"

enum { INPUT_GATE, FORGET_GATE, CELL_GATE, OUTPUT_GATE, GATE_COUNT };
/* A cell's operands, from its first. */
enum { FEEDBACK = 4, PEEPHOLES = 8, BIASES = 11, PROJECTION = 15, PROJECTION_BIAS, CELL_OPERANDS };
/* Those of an op with one cell, and of one with two. */
enum { STATES = 18, NORMALIZATIONS = 20 };
enum { TWO_STATES = 35, EXTRA_INPUT = 39, EXTRA_WEIGHTS };

/* The steps of a gate's sums and of its value, as 16-bit integers. */
static const double SUM_STEP = 0x1p-12, GATE_STEP = 0x1p-15;

typedef struct {
    Call *call;
    const Cell *cell;
    bool is_integer;
    Stored output;
} Step;

static Term on_grid(const Step *step, Term x, double spacing)
{
    if (!step->is_integer)
        return x;
    Term steps = rounded_away(multiply(x, number(1 / spacing)));
    return multiply(term_clamp(steps, INT16_MIN, INT16_MAX), number(spacing));
}

static const Quantization *intermediate(const Call *call, int index)
{
    const Attribute *type = find_attribute(call, LSTM_INTERMEDIATES[index]);
    EXPECT(call, type && type->kind == ATTRIBUTE_TYPE && type_is_quantized(type->type), "needs a quantized type as %s",
           LSTM_INTERMEDIATES[index]);
    return one_scale(call, quantization_in(type->type));
}

static Term mean_of(const Call *call, Term x)
{
    return divide(reduce_in_place(call, OP_ADD, x, DIMS(1)), number((double)value_shape(x.value).at[1]));
}

static Term normalized(const Step *step, Term x, double spacing)
{
    Term spread = subtract(x, mean_of(step->call, x)), variance = mean_of(step->call, square(spread));
    if (!step->is_integer)
        return multiply(spread, term_unary(OP_RSQRT, add(variance, number(1e-8))));
    return multiply(spread, term_unary(OP_RSQRT, maximum(variance, number(spacing * spacing))));
}

static Term squashed(const Step *step, Term x)
{
    if (step->is_integer)
        return on_grid(step, term_unary(OP_TANH, x), GATE_STEP);
    return term(x.builder, apply_activation(step->call, "fused_activation_function", x.value));
}

static Term gate_value(const Step *step, int gate, Term driven, Term memory)
{
    Call *call = step->call;
    int first = step->cell->weights;
    expect_same_shape(call, value_shape(memory.value), value_shape(driven.value));
    bool normalizes = step->cell->states == STATES && optional_stored(call, NORMALIZATIONS + gate).value;
    double spacing = normalizes && step->is_integer ? intermediate(call, gate)->scales[0] : SUM_STEP;
    Term bias = unit_operand(call, first + BIASES + gate, driven);

    Term sums = on_grid(step, normalizes ? driven : add(driven, bias), spacing);
    sums = on_grid(step, add(sums, fed_back(call, step->output, first + FEEDBACK + gate, sums)), spacing);
    int peephole = first + PEEPHOLES + (gate == OUTPUT_GATE ? CELL_GATE : gate);
    if (gate != CELL_GATE && optional_stored(call, peephole).value)
        sums = on_grid(step, add(sums, multiply(memory, unit_operand(call, peephole, memory))), spacing);
    if (normalizes) {
        sums = multiply(normalized(step, sums, spacing), unit_operand(call, NORMALIZATIONS + gate, sums));
        sums = on_grid(step, add(sums, bias), SUM_STEP);
    }
    return gate == CELL_GATE ? squashed(step, sums) : on_grid(step, term_unary(OP_LOGISTIC, sums), GATE_STEP);
}

static Term limited(const Call *call, Term x, const char *attribute)
{
    double limit = float_attribute(call, attribute, 0);
    return limit > 0 ? term_clamp(x, -limit, limit) : x;
}

static Value *project(const Step *step, Term hidden)
{
    Call *call = step->call;
    int first = step->cell->weights;
    Stored weights = optional_stored(call, first + PROJECTION);
    const Quantization *quantization = step->is_integer ? intermediate(call, GATE_COUNT) : NULL;
    if (quantization && weights.value) {
        /* Before a projection LiteRT negates the zero point, which changes where the values saturate. */
        Quantization *mirrored = arena_copy(call->scratch, quantization, sizeof *mirrored);
        mirrored->zero_points = dims_filled(call->scratch, 1, -quantization->zero_points[0]).at;
        quantization = mirrored;
    }
    Stored stored = {store_real(call, hidden, quantization), quantization};
    if (!weights.value)
        return stored.value;
    Term sums = dense_sums(call, stored, weights, 1);
    if (optional_stored(call, first + PROJECTION_BIAS).value)
        sums = add(sums, unit_operand(call, first + PROJECTION_BIAS, sums));
    return store_real(call, limited(call, sums, "proj_clip"), step->output.quantization);
}

static void step_lstm(Call *call, const Cell *cell, const Term *driven, Stored *states)
{
    Step step = {call, cell, states[1].quantization != NULL, states[0]};
    double spacing = scale_of(call, states[1].quantization);
    Term memory = real_term(call, states[1]);
    Term forget = gate_value(&step, FORGET_GATE, driven[FORGET_GATE], memory);
    Term admit = driven[INPUT_GATE].value ? gate_value(&step, INPUT_GATE, driven[INPUT_GATE], memory)
                                          : subtract(number(1), forget);
    Term news = multiply(admit, gate_value(&step, CELL_GATE, driven[CELL_GATE], memory));
    Term kept = on_grid(&step, multiply(forget, memory), spacing);
    memory = limited(call, add(kept, on_grid(&step, news, spacing)), "cell_clip");
    states[1].value = store_real(call, memory, states[1].quantization);

    memory = real_term(call, states[1]);
    Term reveal = gate_value(&step, OUTPUT_GATE, driven[OUTPUT_GATE], memory);
    states[0].value = project(&step, multiply(reveal, squashed(&step, memory)));
}

static Value *lower_lstm(Call *call)
{
    return run_forward(call, &(Cell){step_lstm, GATE_COUNT, 1, STATES, 2});
}

static Value *lower_lstm_both_ways(Call *call)
{
    Cell cells[] = {{step_lstm, GATE_COUNT, 1, TWO_STATES, 2, EXTRA_WEIGHTS},
                    {step_lstm, GATE_COUNT, 1 + CELL_OPERANDS, TWO_STATES + 2, 2, EXTRA_WEIGHTS + GATE_COUNT}};
    return run_both_ways(call, cells, EXTRA_INPUT);
}

/* One step with one matrix, whose rows are the gates for input, cell, forgetting and output. */
static Value *lower_basic_lstm(Call *call)
{
    enum { INPUT, LAST_OUTPUT, WEIGHTS, BIAS, MEMORY };
    Builder *builder = call->builder;
    operand_of_rank(call, INPUT, 2, 2);
    operand_of_rank(call, LAST_OUTPUT, 2, 2);
    Term input = real_term(call, stored_operand(call, INPUT)),
         last = real_term(call, stored_operand(call, LAST_OUTPUT));
    Term memory = real_term(call, stored_operand(call, MEMORY));
    Stored joined = {settled(call, build_concatenate(builder, VALUES(input.value, last.value), 1))};
    Term sums = dense_sums(call, joined, (Stored){real_term(call, stored_operand(call, WEIGHTS)).value}, 1);
    sums = add(sums, unit_operand(call, BIAS, sums));

    int64_t units = value_shape(last.value).at[1];
    expect_same_shape(call, value_shape(memory.value), value_shape(last.value));
    Term gates[GATE_COUNT];
    for (int i = 0; i < GATE_COUNT; i++)
        gates[i] = term_unary(i == 1 ? OP_TANH : OP_LOGISTIC,
                              term(builder, slice_along(call, sums.value, 1, i * units, (i + 1) * units)));
    memory = add(multiply(gates[0], gates[1]), multiply(gates[2], memory));
    Term results[] = {multiply(gates[3], term_unary(OP_TANH, memory)), memory, term(builder, joined.value), sums};
    EXPECT(call, call->results.count == COUNT_OF(results), "has %d results; expected 4", call->results.count);
    for (int i = 0; i < COUNT_OF(results); i++)
        call->results.at[i] = store_real(call, results[i], result_quantization(call, i));
    keep_state(call, LAST_OUTPUT, call->results.at[0]);
    keep_state(call, MEMORY, call->results.at[1]);
    return NULL;
}

const Lowering LSTM_LOWERINGS[] = {
#include "dialect/array/lstm.def"
    {"tfl.basic_lstm", lower_basic_lstm, TAKES_STORED},
    {NULL},
};
