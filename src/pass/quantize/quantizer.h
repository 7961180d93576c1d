/* The quantizer. It takes the normal form of to_tflite.h and leaves it in quantize-dequantize form: every op still
 * computes on floats, an activation passes through a pair, and a weight is a dequantized constant.
 *
 * The steps, in order: mark_trained_ranges; the caller specializes; prepare_for_quantizer; plan_quantization; the
 * caller runs the model, as calibration.h describes; apply_quantization; quantize_inputs. */
#pragma once

#include "pass/quantize/histogram.h"
#include "pass/quantize/rounding.h"
#include "pass/to_tflite/quantization.h"

typedef struct {
    int weight_bits;     /* 4 or 8; 16 means float16 */
    int activation_bits; /* 8 or 16; 0 leaves them floats */
    int block;           /* terms to a scale, where a matrix allows it; 0 for a scale to a channel */
    double percentile;   /* of the values that a range covers; 0 for the least squared error */
    /* Of the first so many arguments and results. With 0 bits they stay floats. */
    IntegerFormat input_format, output_format;
    int input_count, output_count;
    const char *const *keep_float;
    int keep_float_count;
} QuantizerSettings;

/* A score this low is there to be left out of a softmax. */
enum { MASKED = -5000 };

typedef struct Layer Layer;

/* A tensor of f32 that is not a constant. */
typedef struct Signal {
    Value *value;
    const char *name;   /* of an input of the model */
    Layer *producer;    /* may be NULL */
    bool after_weights; /* whether it comes from a product or a table, through layers alone */
    bool is_wanted;     /* whether it goes on through layers alone to a product, an output or a range from training */
    bool in_integers;   /* as it is made, rather than only for those who read it */
    struct Signal *destination; /* itself, or the one that all its elements go on to, whose range it may as well have */
    Histogram *histogram;       /* if its range is to be measured */
    int64_t row;                /* if a softmax alone reads it, the length of a row; else 0 */
    double least_peak;          /* then the least of the rows' maxima */
    const Type *element;        /* once it is settled, as it is from the start for a range from training */
    Value *stored;              /* its integers, once they are built */
} Signal;

/* An operand of a layer: a signal or a constant, perhaps broadcast. */
typedef struct {
    Op *op;
    int index;
    const Op *broadcast;
    Signal *signal;
    const Attribute *constant;
} Slot;

/* Of the layers that multiply by one constant in one way. */
typedef struct {
    Moments *moments;
    Rounded rounded;
} SharedWeights;

/* The ops from `first` to the one that gives `result`, for which LiteRT has one kernel on integers. */
struct Layer {
    const QuantizedKernel *kernel;
    Op *first;
    Signal *result;
    VECTOR(Slot) inputs; /* without the weights and the bias */
    Slot weights, bias;  /* these and the matrix are zero where there are none */
    Matrix matrix;
    SharedWeights *shared;
    bool kept, in_integers;
    double weight_signal, weight_noise; /* sums of squares */
};

typedef struct {
    Context *cx;
    Arena *arena;
    Op *function;
    QuantizerSettings settings;
    VECTOR(Layer *) layers; /* in the program's order */
    VECTOR(Signal *) signals;
    Map signal_of;      /* by value */
    Map float_formulas; /* by location */
    Map halves;         /* from a constant to its float16 form */
} Quantizer;

/* For a module as it was read. Fails on one that is quantized already. */
Status mark_trained_ranges(Context *cx, Op *module);
Status prepare_for_quantizer(Context *cx, Op *function, const QuantizerSettings *settings);
/* Fill in the first four fields before. */
Status plan_quantization(Quantizer *quantizer, const char *const *input_names);
Status apply_quantization(Quantizer *quantizer);
/* Apart from it, since the samples are floats: after this the model can no longer be run on them. */
Status quantize_inputs(Quantizer *quantizer);

static inline bool layer_is(const Layer *layer, KernelTrait trait)
{
    return layer->kernel->traits & trait;
}

/* The second half of planning. */
void choose_integer_layers(Quantizer *quantizer);
/* NULL for a value of another type. */
Signal *signal_for(Quantizer *quantizer, Value *value);
/* New ops go where `value` is first known, and take the location of what gives it. */
Builder builder_after_definition(Context *cx, Arena *scratch, const Value *value);
/* Whether it looks up entries of a constant. */
bool layer_reads_table(const Layer *layer);
