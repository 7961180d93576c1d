#include "pass/array/suppression.h"
#include "pass/array/rows.h"

#include <math.h>

/* Of each row's `chosen` box with all of its boxes. The corners of a box may come in either order. */
static Term overlaps(const Call *call, const Contest *contest, Value *chosen)
{
    Builder *builder = call->builder;
    Dims shape = value_shape(contest->scores);
    if (contest->has_overlaps)
        return term(builder, take_along(call, contest->boxes, 2, chosen, 1));
    Value *winner = take_along(call, contest->boxes, 1, chosen, 1);
    Value *sides[] = {contest->boxes, build_broadcast(builder, winner, value_shape(contest->boxes), DIMS(0, 2))};
    Term shared = number(1), areas[2] = {number(1), number(1)};
    for (int axis = 0; axis < 2; axis++) {
        Term low[2], high[2];
        for (int side = 0; side < 2; side++) {
            Term from = term(builder, build_reshape(builder, slice_along(call, sides[side], 2, axis, axis + 1), shape));
            Term to =
                term(builder, build_reshape(builder, slice_along(call, sides[side], 2, axis + 2, axis + 3), shape));
            low[side] = minimum(from, to);
            high[side] = maximum(from, to);
            areas[side] = multiply(areas[side], subtract(high[side], low[side]));
        }
        Term end = minimum(high[0], high[1]);
        shared = multiply(shared, maximum(subtract(end, maximum(low[0], low[1])), number(0)));
    }
    Term ratio = divide(shared, subtract(add(areas[0], areas[1]), shared));
    return choose(greater(minimum(areas[0], areas[1]), number(0)), ratio, number(0));
}

/* A box that is out has the score -infinity. */
static Term drop_weak(const Call *call, const Contest *contest, Term scores)
{
    return choose(greater(scores, spread_like(call, contest->score_limit, scores)), scores, number(-INFINITY));
}

/* The scores that remain once `best` is taken. */
static Term suppress(const Call *call, const Contest *contest, Term scores, Value *best)
{
    Term overlap = overlaps(call, contest, best), limit = spread_like(call, contest->overlap_limit, scores);
    Term out = contest->limit_is_hard ? greater_equal(overlap, limit) : greater(overlap, limit);
    if (contest->softness) {
        Term width = spread_like(call, contest->softness, scores), soft = greater(width, number(0));
        Term rate = divide(number(-0.5), width),
             decayed = multiply(scores, exponential(multiply(rate, square(overlap))));
        scores = drop_weak(call, contest, choose(soft, decayed, scores));
        out = contest->limit_is_hard ? out : both(out, term_unary(OP_NOT, soft));
    }
    Dims shape = value_shape(scores.value);
    Term places = positions_along(call, shape, 1);
    out = either(out, equal(places, term(call->builder, broadcast_along(call, best, shape, 0))));
    return choose(out, number(-INFINITY), scores);
}

Values choose_boxes(const Call *call, const Contest *contest, int64_t trips)
{
    Builder *builder = call->builder;
    Term scores = drop_weak(call, contest, term(builder, contest->scores));
    Dims shape = DIMS(value_shape(scores.value).at[0], trips);
    Value *none = zeros_of(call, shape, type_i32(call->cx));
    Values start =
        values_join(builder, VALUES(none), VALUES(zeros_of(call, shape, term_element(scores)), scores.value));
    if (!trips)
        return start;
    CountedLoop loop = counted_loop_begin(builder, trips, start);
    Call inner = *call;
    Builder *body = inner.builder = &loop.body;
    Value **carried = loop.carried.at, *best = position_of_extreme(&inner, carried[2], 1, "GT");
    Term score = term(body, take_along(&inner, carried[2], 1, best, 1));
    Term wanted = less(term_cast_to(term(body, loop.counter), type_i32(call->cx)), term(body, contest->most));
    score = choose(spread_like(&inner, wanted.value, score), score, number(-INFINITY));
    Value *boxes = build_write_entry(body, carried[0], 1, loop.counter, best);
    Value *kept = build_write_entry(body, carried[1], 1, loop.counter, score.value);
    return counted_loop_end(&loop, VALUES(boxes, kept, suppress(&inner, contest, term(body, carried[2]), best).value));
}

static Term is_filled(const Call *call, Value *scores)
{
    return greater(term(call->builder, scores), number(-INFINITY));
}

static Value *filled_count(const Call *call, Term filled)
{
    return reduce_over(call, OP_ADD, term_cast_to(filled, type_i32(call->cx)).value,
                       DIMS(value_rank(filled.value) - 1));
}

/* `x` where `filled`, followed by zeros up to `room` entries along the last axis of `filled`. */
static Value *zero_padded(const Call *call, Value *x, Term filled, int64_t room)
{
    Builder *builder = call->builder;
    int rank = value_rank(filled.value);
    filled.value = build_broadcast(builder, filled.value, value_shape(x), dims_range(call->scratch, 0, rank));
    x = choose(filled, term(builder, x), number(0)).value;
    return build_pad_along(call->builder, x, build_zero(builder, x->type->element), rank - 1, 0,
                           room - value_shape(x).at[rank - 1]);
}

static Value *setting(const Call *call, int index, double otherwise)
{
    const Type *element = float_operand(call, 1)->type->element;
    return index < call->operands.count ? build_convert(call->builder, scalar_operand(call, index), element)
                                        : build_scalar(call->builder, element, otherwise);
}

/* The results are the boxes, their scores if there are three, and their number if there are two or more. */
static Value *lower_non_max_suppression(Call *call)
{
    Builder *builder = call->builder;
    pair_operands(call, 0, 1, 1);
    int64_t count = value_shape(operand_of_rank(call, 1, 1, 1)).at[0];
    bool has_overlaps = call->lowering->variant;
    int64_t width = has_overlaps ? count : 4;
    expect_same_shape(call, value_shape(float_operand(call, 0)), DIMS(count, width));
    Value *scores =
        masked_operand(call, 1, build_identity(call->builder, OP_MAXIMUM, float_operand(call, 1)->type->element));
    index_operand(call, 2);
    Entry most = trace_entry(call, scalar_operand(call, 2), 0);
    int64_t room = entry_limit(call, most), trips = min64(room, count);
    EXPECT(call, room >= 0, "asks for %" PRId64 " boxes", room);
    Contest contest = {build_reshape(builder, operand(call, 0), DIMS(1, count, width)), .has_overlaps = has_overlaps};
    contest.scores = build_reshape(builder, scores, DIMS(1, count));
    contest.most = entry_value(call, most);
    contest.overlap_limit = setting(call, 3, float_attribute(call, "iou_threshold", 0.5));
    contest.score_limit = setting(call, 4, -INFINITY);
    contest.softness = call->operands.count > 5 ? setting(call, 5, 0) : NULL;
    contest.limit_is_hard = is_tfl(call);
    Values chosen = choose_boxes(call, &contest, trips);
    Term filled = is_filled(call, build_reshape(builder, chosen.at[1], DIMS(trips)));
    Value *found = filled_count(call, filled);

    bool padded = is_tfl(call) || integer_attribute(call, "pad_to_max_output_size", 0);
    Bound bound = {padded ? NULL : found, 0};
    room = !padded ? trips : room == INT32_MAX ? count : room;
    if (padded && most.base) {
        Term asked = term(builder, contest.most), granted = clipped(asked, 0, (double)room);
        assert_at_run(call, equal(asked, granted), "asks for more boxes than there are");
        bound.size = granted.value;
    }
    for (int i = 0; i < (call->results.count == 3 ? 2 : 1); i++) {
        Value *list = zero_padded(call, build_reshape(builder, chosen.at[i], DIMS(trips)), filled, room);
        give_result(call, i, build_bounded(call, list, bound));
    }
    if (call->results.count > 1)
        give_result(call, call->results.count - 1, found);
    return NULL;
}

/* A contest for each class of each image, and then the best of all classes. */
static Value *lower_combined_suppression(Call *call)
{
    Builder *builder = call->builder;
    Dims shape = value_shape(operand_of_rank(call, 1, 3, 3));
    int64_t images = shape.at[0], count = shape.at[1], classes = shape.at[2];
    int64_t per_class = constant_integer(call, 2), room = constant_integer(call, 3), trips = min64(per_class, count);
    EXPECT(call, per_class > 0 && room > 0 && max64(per_class, room) <= INT32_MAX, "needs positive numbers of boxes");
    Value *boxes = broadcast_to_shape(call, operand_of_rank(call, 0, 4, 4), DIMS(images, count, classes, 4));
    Contest contest = {
        build_reshape(builder, build_transpose(builder, boxes, DIMS(0, 2, 1, 3)), DIMS(images * classes, count, 4))};
    contest.scores = build_reshape(builder, build_transpose(builder, operand(call, 1), DIMS(0, 2, 1)),
                                   DIMS(images * classes, count));
    contest.most = build_scalar(builder, type_i32(call->cx), (double)trips);
    contest.overlap_limit = setting(call, 4, 0.5);
    contest.score_limit = setting(call, 5, -INFINITY);
    Values chosen = choose_boxes(call, &contest, trips);

    room = integer_attribute(call, "pad_per_class", 0) ? min64(room, per_class * classes) : room;
    Value *scores = build_reshape(builder, chosen.at[1], DIMS(images, classes * trips));
    Value *kept = build_scalar(builder, type_i32(call->cx), (double)min64(room, classes * trips));
    Values best =
        lower_as(call, "tf.TopKV2", VALUES(scores, kept), NULL, TYPES(scores->type->element, type_i32(call->cx)));
    boxes =
        build_reshape(builder, take_along(call, contest.boxes, 1, chosen.at[0], 1), DIMS(images, classes * trips, 4));
    Term corners = term(builder, take_along(call, boxes, 1, best.at[1], 1)), filled = is_filled(call, best.at[0]);
    if (integer_attribute(call, "clip_boxes", 1))
        corners = clipped(corners, 0, 1);
    Term labels = term_cast_to(divide(term(builder, best.at[1]), number((double)trips)), scores->type->element);
    give_result(call, 1, zero_padded(call, best.at[0], filled, room));
    give_result(call, 2, zero_padded(call, labels.value, filled, room));
    give_result(call, 3, filled_count(call, filled));
    return zero_padded(call, corners.value, filled, room);
}

const Lowering SUPPRESSION_LOWERINGS[] = {
#include "dialect/array/suppression.def"
    {NULL},
};
