/* The algebra of indices and guards, against plain arithmetic at every point. */
#include "codegen/term/term.h"
#include "fixture/fixture.h"

enum { AXES = 3, POINTS = 4 * 6 * 5 };
static const int64_t EXTENTS[AXES] = {4, 6, 5}, STRIDES[AXES] = {30, 5, 1};

/* An index, and what it should be at each point. */
typedef struct {
    Term *term;
    int64_t at[POINTS];
} Sample;

static Terms terms_new(void **state)
{
    Context *cx = *state;
    return (Terms){cx, cx->arena};
}

static Term *axis_index(Terms *terms, int number, int64_t extent)
{
    return index_of(terms, term_axis(terms, number, extent));
}

static int64_t coordinate(int point, int64_t axis)
{
    return point / STRIDES[axis] % EXTENTS[axis];
}

static int64_t value_at(const Term *term, int point)
{
    if (term->kind == TERM_AXIS)
        return coordinate(point, term->number);
    if (term->kind == TERM_QUOTIENT) {
        /* Generated code divides without a sign. */
        int64_t dividend = value_at(term->operands[0], point);
        assert_true(dividend >= 0);
        return dividend / term->number;
    }
    int64_t sum = term->number;
    for (int i = 0; i < term->count; i++)
        sum += term->coefficients[i] * value_at(term->operands[i], point);
    return sum;
}

static Sample any_index(Terms *terms, Random *random, int depth)
{
    Sample x;
    if (depth == 0) {
        int axis = (int)random_between(random, 0, AXES - 1);
        int64_t offset = random_between(random, -9, 9);
        x.term = index_affine(terms, 1, axis_index(terms, axis, EXTENTS[axis]), offset);
        for (int i = 0; i < POINTS; i++)
            x.at[i] = coordinate(i, axis) + offset;
        return x;
    }
    x = any_index(terms, random, depth - 1);
    int64_t operation = random_between(random, 0, 3), number = random_between(random, 1, 24);
    if (operation < 2) {
        x.term = (operation ? index_remainder : index_quotient)(terms, x.term, number);
        for (int i = 0; i < POINTS; i++) {
            int64_t remainder = (x.at[i] % number + number) % number;
            x.at[i] = operation ? remainder : (x.at[i] - remainder) / number;
        }
        return x;
    }
    Sample y = any_index(terms, random, depth - 1);
    x.term = index_add(terms, x.term, number - 8, y.term);
    for (int i = 0; i < POINTS; i++)
        x.at[i] += (number - 8) * y.at[i];
    return x;
}

static void indices_keep_their_values_and_stay_in_their_ranges(void **state)
{
    Terms terms = terms_new(state);
    Random random = {1};
    for (int trial = 0; trial < 2000; trial++) {
        Sample x = any_index(&terms, &random, 1 + trial % 5);
        for (int i = 0; i < POINTS; i++) {
            assert_int_equal(value_at(x.term, i), x.at[i]);
            assert_true(x.term->low <= x.at[i] && x.at[i] <= x.term->high);
        }
    }
}

static void substituting_a_point_gives_the_value_there(void **state)
{
    Terms terms = terms_new(state);
    Random random = {2};
    for (int trial = 0; trial < 2000; trial++) {
        Sample x = any_index(&terms, &random, 4);
        int point = trial % POINTS;
        int64_t low = random_between(&random, -20, 20), high = low + random_between(&random, -1, 30);
        Term *guard = guard_within(&terms, x.term, low, high);
        Substitution substitution = {.axes = (1 << AXES) - 1};
        for (int axis = 0; axis < AXES; axis++)
            substitution.indices[axis] = index_constant(&terms, coordinate(point, axis));
        terms_begin_walk(&terms);
        assert_ptr_equal(term_substitute(&terms, x.term, &substitution), index_constant(&terms, x.at[point]));
        guard = term_substitute(&terms, guard, &substitution);
        assert_true(low <= x.at[point] && x.at[point] <= high ? !guard : guard_fails(guard));
    }
}

static void taking_a_position_apart_and_putting_it_together_cancel(void **state)
{
    Terms terms = terms_new(state);
    Term *position = axis_index(&terms, 0, 100);
    Term *row = index_quotient(&terms, position, 7), *column = index_remainder(&terms, position, 7);
    assert_ptr_equal(index_add(&terms, column, 7, row), position);
    assert_true(index_is_irregular(column, position->operands[0]));

    row = axis_index(&terms, 0, 32);
    column = axis_index(&terms, 1, 8);
    position = index_add(&terms, column, 8, row);
    assert_ptr_equal(index_quotient(&terms, position, 8), row);
    assert_ptr_equal(index_remainder(&terms, position, 8), column);
    assert_ptr_equal(index_quotient(&terms, position, 64), index_quotient(&terms, row, 8));
    assert_int_equal(index_coefficient(position, row->operands[0]), 8);
    assert_false(index_is_irregular(position, row->operands[0]));
}

static void a_range_saturates_where_its_sum_would_wrap(void **state)
{
    Terms terms = terms_new(state);
    Term *far = index_affine(&terms, INT64_MAX / 2, axis_index(&terms, 0, 5), 0);
    assert_true(far->low == 0 && far->high == INT64_MAX);
    assert_int_equal(guard_within(&terms, far, 0, 10)->kind, TERM_WITHIN);
}

static void a_constant_start_is_clamped_by_its_signedness(void **state)
{
    Terms terms = terms_new(state);
    Term *minus_one = term_constant(&terms, type_integer(terms.cx, 64, SIGNLESS), UINT64_MAX);
    Term *largest = term_constant(&terms, type_integer(terms.cx, 64, UNSIGNED), UINT64_MAX);
    assert_ptr_equal(index_clamped(&terms, minus_one, 0, 9), index_constant(&terms, 0));
    assert_ptr_equal(index_clamped(&terms, largest, 0, 9), index_constant(&terms, 9));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONTEXT_TEST(indices_keep_their_values_and_stay_in_their_ranges),
        CONTEXT_TEST(substituting_a_point_gives_the_value_there),
        CONTEXT_TEST(taking_a_position_apart_and_putting_it_together_cancel),
        CONTEXT_TEST(a_range_saturates_where_its_sum_would_wrap),
        CONTEXT_TEST(a_constant_start_is_clamped_by_its_signedness),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
