/* TFLite_Detection_PostProcess: decodes an SSD's boxes against their anchors, and keeps the best that do not overlap.
 * Its fast form suppresses by each box's best score, and its regular form class by class. */
#include <math.h>

#include "format/flatbuffer/flexbuffer.h"
#include "pass/array/suppression.h"
#include "pass/tflite/lowerings.h"

enum { SIDES = 4 };

static double option(const Call *call, const char *name, double otherwise)
{
    const Attribute *found = find_attribute(call, name);
    EXPECT(call, found ? found->kind == ATTRIBUTE_INTEGER || found->kind == ATTRIBUTE_FLOAT : !isnan(otherwise),
           "needs a number as its option %s", name);
    return !found ? otherwise : found->kind == ATTRIBUTE_FLOAT ? attribute_float_value(found) : (double)found->integer;
}

static int64_t count_option(const Call *call, const char *name, double otherwise)
{
    double count = option(call, name, otherwise);
    EXPECT(call, count >= 1 && count <= LARGEST_STEP, "has %s = %g, which is out of range", name, count);
    return (int64_t)count;
}

/* A matrix with a row for each box. All but the anchors have a batch of one around it. */
static Value *rows_operand(const Call *call, int index, int64_t boxes)
{
    Dims shape = value_shape(operand_of_rank(call, index, 2, 3));
    int64_t width = shape.at[shape.count - 1];
    expect_same_shape(call, shape, shape.count == 3 ? DIMS(1, boxes, width) : DIMS(boxes, width));
    Value *real = real_term(call, stored_operand(call, index)).value;
    return build_reshape(call->builder, build_convert(call->builder, real, type_f32(call->cx)), DIMS(boxes, width));
}

/* Encodings and anchors have y, x, height and width; the result has top, left, bottom and right. */
static Value *decode_boxes(const Call *call, Value *encodings, Value *anchors)
{
    static const char *const scales[] = {"y_scale", "x_scale", "h_scale", "w_scale"};
    Term steps[SIDES], anchor[SIDES];
    for (int i = 0; i < SIDES; i++) {
        steps[i] = divide(term(call->builder, slice_along(call, encodings, 1, i, i + 1)),
                          number(option(call, scales[i], NAN)));
        anchor[i] = term(call->builder, slice_along(call, anchors, 1, i, i + 1));
    }
    Values sides = values_new(call->builder, SIDES);
    for (int axis = 0; axis < 2; axis++) {
        Term center = add(multiply(steps[axis], anchor[axis + 2]), anchor[axis]);
        Term reach = multiply(half(exponential(steps[axis + 2])), anchor[axis + 2]);
        sides.at[axis] = subtract(center, reach).value;
        sides.at[axis + 2] = add(center, reach).value;
    }
    return build_concatenate(call->builder, sides, 1);
}

/* The winners in each row of scores, and their scores, row after row. */
static Values winners(const Call *call, Value *boxes, Value *scores, int64_t trips)
{
    Builder *builder = call->builder;
    Dims shape = value_shape(scores);
    Contest contest = {broadcast_to_shape(call, boxes, DIMS(shape.at[0], shape.at[1], SIDES)), scores,
                       build_scalar(builder, type_i32(call->cx), (double)trips),
                       build_scalar(builder, type_f32(call->cx), option(call, "nms_iou_threshold", NAN))};
    /* A score that equals the threshold counts. */
    float threshold = (float)option(call, "nms_score_threshold", NAN);
    contest.score_limit = build_scalar(builder, type_f32(call->cx), nextafterf(threshold, -INFINITY));
    Values chosen = choose_boxes(call, &contest, trips), flat = values_new(builder, 2);
    for (int i = 0; i < flat.count; i++)
        flat.at[i] = build_reshape(builder, chosen.at[i], DIMS(shape.at[0] * trips));
    return flat;
}

/* The `count` best scores along the last axis, and their places. */
static Values best_scores(Call *call, Value *scores, int64_t count)
{
    Values operands = VALUES(scores, build_scalar(call->builder, type_i32(call->cx), (double)count));
    return lower_as(call, "tfl.topk_v2", operands, NULL, TYPES(type_f32(call->cx), type_i32(call->cx)));
}

typedef struct {
    Value *parts[3]; /* boxes, classes and scores: for each detection, and then perhaps for each of its classes */
    Value *scores;   /* of the detections; -infinity past the last */
} Detections;

static Detections detect_by_class(Call *call, Value *boxes, Value *scores, int64_t count)
{
    Dims shape = value_shape(scores);
    int64_t trips = min64(min64(count, shape.at[0]), count_option(call, "detections_per_class", 100));
    Values chosen = winners(call, boxes, build_transpose(call->builder, scores, DIMS(1, 0)), trips);
    Values best = best_scores(call, chosen.at[1], min64(count, trips * shape.at[1]));
    Value *corners = take_along(call, boxes, 0, take_along(call, chosen.at[0], 0, best.at[1], 0), 0);
    Term classes = divide(term(call->builder, best.at[1]), number((double)trips));
    return (Detections){{corners, classes.value, best.at[0]}, best.at[0]};
}

static Detections detect_by_best(Call *call, Value *boxes, Value *scores, int64_t count, int64_t listed)
{
    Builder *builder = call->builder;
    int64_t anchors = value_shape(scores).at[0], trips = min64(count, anchors);
    Value *best = build_reshape(builder, reduce_over(call, OP_MAXIMUM, scores, DIMS(1)), DIMS(1, anchors));
    Values chosen = winners(call, boxes, best, trips);
    int64_t ranked = min64(listed, value_shape(scores).at[1]);
    Values top = best_scores(call, take_along(call, scores, 0, chosen.at[0], 0), ranked);
    Value *corners =
        build_broadcast(builder, take_along(call, boxes, 0, chosen.at[0], 0), DIMS(trips, ranked, SIDES), DIMS(0, 2));
    Detections detections = {{corners, top.at[1], top.at[0]}, chosen.at[1]};
    for (int i = 0; i < COUNT_OF(detections.parts); i++) {
        Value *part = detections.parts[i];
        detections.parts[i] =
            build_pad_along(call->builder, part, build_zero(builder, part->type->element), 1, 0, listed - ranked);
    }
    return detections;
}

/* A part as floats, with zeros in place of what was not found and after it. */
static Value *detection_result(const Call *call, Value *part, Term found, Dims shape)
{
    Builder *builder = call->builder;
    Term values = term(builder, build_convert(builder, part, type_f32(call->cx)));
    values = choose(term(builder, broadcast_along(call, found.value, value_shape(part), 0)), values, number(0));
    int64_t count = type_element_count(part->type), room = dims_product(checked_shape(call, shape));
    Value *flat = build_reshape(builder, values.value, DIMS(count));
    return build_reshape(
        builder, build_pad_along(call->builder, flat, build_zero(builder, type_f32(call->cx)), 0, 0, room - count),
        shape);
}

Value *lower_detection(Call *call)
{
    Builder *builder = call->builder;
    call->attributes = flexbuffer_read_map(call->cx, call->scratch, custom_options(call));
    EXPECT(call, call->attributes, "has options that are not a FlexBuffer map");
    int64_t anchors = value_shape(operand_of_rank(call, 2, 2, 2)).at[0],
            classes = count_option(call, "num_classes", NAN);
    EXPECT(call, anchors > 0, "has no anchor");
    Value *boxes = decode_boxes(call, rows_operand(call, 0, anchors), rows_operand(call, 2, anchors));
    /* A column for the background may come first. */
    Value *scores = rows_operand(call, 1, anchors);
    int64_t columns = value_shape(scores).at[1];
    EXPECT(call, columns == classes || columns == classes + 1, "has %" PRId64 " scores for %" PRId64 " classes",
           columns, classes);
    scores = slice_along(call, scores, 1, columns - classes, columns);

    int64_t count = count_option(call, "max_detections", NAN),
            listed = count_option(call, "max_classes_per_detection", NAN);
    bool regular = option(call, "use_regular_nms", 0) != 0;
    Detections detections =
        regular ? detect_by_class(call, boxes, scores, count) : detect_by_best(call, boxes, scores, count, listed);
    Term found = greater(term(builder, detections.scores), number(-INFINITY));
    for (int i = 0; i < COUNT_OF(detections.parts); i++) {
        Dims shape = i == 0 ? DIMS(1, count * listed, SIDES) : DIMS(1, count * listed);
        give_result(call, i, detection_result(call, detections.parts[i], found, shape));
    }
    Value *total = reduce_over(call, OP_ADD, term_cast_to(found, type_f32(call->cx)).value, DIMS(0));
    give_result(call, 3, build_reshape(builder, total, DIMS(1)));
    return NULL;
}
