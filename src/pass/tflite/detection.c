/* TFLite_Detection_PostProcess: decodes an SSD's boxes against their anchors, and keeps the best that do not overlap.
 *
 * Its fast form suppresses by each box's best score, and its regular form class by class. Both are one loop here, over
 * a matrix of scores with a row for each group of rivals: it takes the best score left, and strikes out those in its
 * row that overlap its box. */
#include <math.h>

#include "format/flatbuffer/flexbuffer.h"
#include "pass/tflite/lowerings.h"

enum { TOP, LEFT, BOTTOM, RIGHT, SIDES };

typedef struct {
    Term sides[SIDES]; /* a vector each */
} Boxes;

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
    return build_reshape(call->builder, build_convert(call->builder, real, f32_element(call)), DIMS(boxes, width));
}

static Term column_of(const Call *call, Value *matrix, int column)
{
    Value *slice = slice_along(call, matrix, 1, column, column + 1);
    return term(call->builder, build_reshape(call->builder, slice, DIMS(value_shape(matrix).at[0])));
}

/* Encodings and anchors have y, x, height and width. */
static Boxes decode_boxes(const Call *call, Value *encodings, Value *anchors)
{
    static const char *const scales[] = {"y_scale", "x_scale", "h_scale", "w_scale"};
    Boxes boxes;
    for (int axis = 0; axis < 2; axis++) {
        Term shift = divide(column_of(call, encodings, axis), number(option(call, scales[axis], NAN)));
        Term growth = divide(column_of(call, encodings, axis + 2), number(option(call, scales[axis + 2], NAN)));
        Term size = column_of(call, anchors, axis + 2);
        Term center = add(multiply(shift, size), column_of(call, anchors, axis));
        Term reach = multiply(half(exponential(growth)), size);
        boxes.sides[axis] = subtract(center, reach);
        boxes.sides[axis + 2] = add(center, reach);
    }
    return boxes;
}

static Term area_of(const Boxes *boxes)
{
    const Term *sides = boxes->sides;
    return multiply(subtract(sides[BOTTOM], sides[TOP]), subtract(sides[RIGHT], sides[LEFT]));
}

/* Whether the intersection of each box with box `index` is too large a part of their union. */
static Term overlapping(const Call *call, const Boxes *boxes, Value *index)
{
    Boxes chosen;
    for (int i = 0; i < SIDES; i++)
        chosen.sides[i] =
            spread_like(call, build_read_entry(call->builder, boxes->sides[i].value, 0, index), boxes->sides[i]);
    Term extents[2];
    for (int axis = 0; axis < 2; axis++) {
        Term end = minimum(boxes->sides[axis + 2], chosen.sides[axis + 2]);
        extents[axis] = maximum(subtract(end, maximum(boxes->sides[axis], chosen.sides[axis])), number(0));
    }
    Term common = multiply(extents[0], extents[1]), areas = area_of(boxes);
    Term share = divide(common, subtract(add(areas, area_of(&chosen)), common));
    return greater(choose(greater(common, number(0)), share, number(0)),
                   number(option(call, "nms_iou_threshold", NAN)));
}

typedef struct {
    Term places; /* in the flattened scores; 0 past the last that was found */
    Term found;
} Selection;

/* `quota` is the most that one row may have. */
static Selection select_boxes(Call *call, const Boxes *boxes, Term scores, int64_t count, int64_t quota)
{
    enum { SCORES, TAKEN, PLACES, FOUND };
    Builder *builder = call->builder, outer = *builder;
    Dims shape = value_shape(scores.value), flat = checked_shape(call, DIMS(dims_product(shape)));
    Term struck = number(-INFINITY), width = number((double)shape.at[1]);
    scores = choose(greater_equal(scores, number(option(call, "nms_score_threshold", NAN))), scores, struck);
    Values initial =
        VALUES(scores.value, zeros_of(call, DIMS(shape.at[0]), i32_element(call)),
               zeros_of(call, DIMS(count), i32_element(call)), zeros_of(call, DIMS(count), type_bool(call->cx)));
    CountedLoop loop = counted_loop_begin(builder, count, initial);
    *builder = loop.body;
    Value **carried = loop.carried.at, *all = build_reshape(builder, carried[SCORES], flat);
    Term place = term(builder, position_of_extreme(call, all, 0, "GT"));
    Term found = greater(term(builder, build_read_entry(builder, all, 0, place.value)), struck);
    Term row = divide(place, width), box = term_binary(OP_REMAINDER, place, width);

    Term taken = add(term(builder, build_read_entry(builder, carried[TAKEN], 0, row.value)), number(1));
    Term rivals = term(builder, build_read_entry(builder, carried[SCORES], 0, row.value));
    Term itself = equal(positions_along(call, DIMS(shape.at[1]), 0), spread_like(call, box.value, rivals));
    Term full = spread_like(call, greater_equal(taken, number((double)quota)).value, rivals);
    rivals = choose(either(either(itself, full), overlapping(call, boxes, box.value)), struck, rivals);
    Values next = values_new(builder, initial.count);
    next.at[SCORES] = build_write_entry(builder, carried[SCORES], 0, row.value, rivals.value);
    next.at[TAKEN] = build_write_entry(builder, carried[TAKEN], 0, row.value, taken.value);
    next.at[PLACES] = build_write_entry(builder, carried[PLACES], 0, loop.counter, place.value);
    next.at[FOUND] = build_write_entry(builder, carried[FOUND], 0, loop.counter, found.value);
    Values last = counted_loop_end(&loop, next);
    *builder = outer;
    return (Selection){term(builder, last.at[PLACES]), term(builder, last.at[FOUND])};
}

/* `x` has an entry for each detection, and then perhaps one for each of its classes. */
static Value *detection_result(const Call *call, Value *x, Term found, Dims shape)
{
    Term values = term(call->builder, build_convert(call->builder, x, f32_element(call)));
    Term kept = term(call->builder, broadcast_along(call, found.value, value_shape(x), 0));
    return build_reshape(call->builder, choose(kept, values, number(0)).value, shape);
}

/* Each box once for each of `classes`. */
static Value *chosen_corners(const Call *call, const Boxes *boxes, Value *indices, int64_t classes)
{
    Values sides = values_new(call->builder, SIDES);
    Dims shape = DIMS(value_shape(indices).at[0], classes, 1);
    for (int i = 0; i < SIDES; i++)
        sides.at[i] = broadcast_along(call, take_along(call, boxes->sides[i].value, 0, indices, 0), shape, 0);
    return build_concatenate(call->builder, sides, 2);
}

/* The boxes, the classes and the scores. */
typedef struct {
    Value *parts[3];
    Term found;
} Detections;

static Detections detect_by_class(Call *call, const Boxes *boxes, Value *scores, int64_t count)
{
    Builder *builder = call->builder;
    Term by_class = term(builder, build_transpose(builder, scores, DIMS(1, 0)));
    Selection selection = select_boxes(call, boxes, by_class, count, count_option(call, "detections_per_class", 100));
    Term width = number((double)value_shape(scores).at[0]);
    Value *all = build_reshape(builder, by_class.value, DIMS(type_element_count(scores->type)));
    return (Detections){{chosen_corners(call, boxes, term_binary(OP_REMAINDER, selection.places, width).value, 1),
                         divide(selection.places, width).value, take_along(call, all, 0, selection.places.value, 0)},
                        selection.found};
}

static Detections detect_by_best(Call *call, const Boxes *boxes, Value *scores, int64_t count, int64_t listed)
{
    Context *cx = call->cx;
    Builder *builder = call->builder;
    Value *best =
        build_reshape(builder, reduce_over(call, OP_MAXIMUM, scores, DIMS(1)), DIMS(1, value_shape(scores).at[0]));
    Selection selection = select_boxes(call, boxes, term(builder, best), count, count);
    int64_t ranked = min64(listed, value_shape(scores).at[1]);
    Values operands = VALUES(take_along(call, scores, 0, selection.places.value, 0),
                             build_scalar(builder, i32_element(call), (double)ranked));
    Values top =
        lower_as(call, "tfl.topk_v2", operands, NULL, TYPES(f32_element(call), type_integer(cx, 32, SIGNLESS)));
    Detections detections = {{chosen_corners(call, boxes, selection.places.value, ranked), top.at[1], top.at[0]},
                             selection.found};
    for (int i = 0; i < COUNT_OF(detections.parts); i++) {
        Value *part = detections.parts[i];
        detections.parts[i] = pad_along(call, part, build_zero(builder, part->type->element), 1, 0, listed - ranked);
    }
    return detections;
}

Value *lower_detection(Call *call)
{
    Builder *builder = call->builder;
    call->attributes = flexbuffer_read_map(call->cx, call->scratch, custom_options(call));
    EXPECT(call, call->attributes, "has options that are not a FlexBuffer map");
    int64_t anchors = value_shape(operand_of_rank(call, 2, 2, 2)).at[0],
            classes = count_option(call, "num_classes", NAN);
    EXPECT(call, anchors > 0, "has no anchor");
    Boxes boxes = decode_boxes(call, rows_operand(call, 0, anchors), rows_operand(call, 2, anchors));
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
        regular ? detect_by_class(call, &boxes, scores, count) : detect_by_best(call, &boxes, scores, count, listed);
    int64_t filled = regular ? count : count * listed;
    for (int i = 0; i < COUNT_OF(detections.parts); i++) {
        Dims shape = i == 0 ? DIMS(1, filled, SIDES) : DIMS(1, filled);
        Value *part = detection_result(call, detections.parts[i], detections.found, shape);
        give_result(call, i,
                    pad_along(call, part, build_zero(builder, f32_element(call)), 1, 0, count * listed - filled));
    }
    Value *total = reduce_over(call, OP_ADD, term_cast_to(detections.found, f32_element(call)).value, DIMS(0));
    give_result(call, 3, build_reshape(builder, total, DIMS(1)));
    return NULL;
}
