/* Diagonals and bands of matrices. */
#include "pass/array/family.h"
#include "pass/array/rows.h"

/* Diagonals `low` to `high`, packed as rows from the highest down; the short ones are pushed to one side. */
typedef struct {
    int64_t low, high;
    bool upper_right, lower_right;
} Band;

/* The oldest ops have no operand for it. The variant says that the op has the attribute `align`. */
static Band band_operand(const Call *call, int index)
{
    Dims ends = index < call->operands.count ? constant_integers(call, index) : DIMS(0);
    EXPECT(call, ends.count == 1 || ends.count == 2, "needs one or two diagonal numbers");
    Band band = {ends.at[0], ends.at[ends.count - 1]};
    EXPECT(call, -LARGEST_STEP < band.low && band.low <= band.high && band.high < LARGEST_STEP, "has diagonals %s",
           dims_text(call->scratch, ends));
    if (call->lowering->variant) {
        int align = word_attribute(call, "align", "RIGHT_LEFT|RIGHT_RIGHT|LEFT_LEFT|LEFT_RIGHT");
        band.upper_right = align < 2;
        band.lower_right = align % 2;
    }
    return band;
}

static int64_t longest_diagonal(const Call *call, Band band, int64_t rows, int64_t columns)
{
    EXPECT(call, (band.low > -rows || !band.low) && (band.high < columns || !band.high),
           "names a diagonal outside its matrix");
    return min64(rows + min64(band.high, 0), columns - max64(band.low, 0));
}

/* How far along its packed row each diagonal starts. */
static Term packing_offsets(const Call *call, Band band, Term diagonal, int64_t rows, int64_t columns)
{
    Term length = add(minimum(diagonal, number(0)), number((double)rows));
    length = minimum(length, subtract(number((double)columns), maximum(diagonal, number(0))));
    Term slack = subtract(number((double)longest_diagonal(call, band, rows, columns)), length);
    Term none = term_filled(slack, 0);
    return choose(greater(diagonal, number(0)), band.upper_right ? slack : none, band.lower_right ? slack : none);
}

/* The last `count` axes of `x` as one, indexed by `places` where `valid`. */
static Value *take_places(const Call *call, Value *x, int count, Term places, Term valid, Value *otherwise)
{
    Dims shape = value_shape(x), batch = dims_part(shape, 0, shape.count - count);
    int64_t size = dims_product_between(shape, batch.count, shape.count);
    Value *flat = build_reshape(call->builder, x, dims_inserted(call->scratch, batch, batch.count, size));
    Term taken = term(call->builder, take_along(call, flat, batch.count, places.value, 0));
    Term mask = spread_like(call, valid.value, taken);
    return choose(mask, taken, spread_like(call, otherwise, taken)).value;
}

static Term between(Term x, int64_t low, int64_t high)
{
    Term above = greater_equal(x, number((double)low));
    return both(above, less_equal(x, number((double)high)));
}

static Value *place_band(const Call *call, Band band, Value *packed, int64_t rows, int64_t columns, Value *otherwise)
{
    int count = band.low == band.high ? 1 : 2, rank = value_rank(packed);
    int64_t length = longest_diagonal(call, band, rows, columns);
    EXPECT(call, rank >= count, "has diagonals of rank %d", rank);
    expect_same_shape(call, dims_part(value_shape(packed), rank - count, rank),
                      dims_part(DIMS(band.high - band.low + 1, length), 2 - count, 2));
    Term row = positions_along(call, DIMS(rows, columns), 0), column = positions_along(call, DIMS(rows, columns), 1);
    Term diagonal = subtract(column, row), along = minimum(row, column);
    along = add(along, packing_offsets(call, band, diagonal, rows, columns));
    Term places = add(multiply(subtract(number((double)band.high), diagonal), number((double)length)), along);
    return take_places(call, packed, count, places, between(diagonal, band.low, band.high), otherwise);
}

static Value *padding_operand(const Call *call, int index)
{
    return index < call->operands.count ? scalar_operand(call, index)
                                        : build_zero(call->builder, operand(call, 0)->type->element);
}

static Value *lower_matrix_diagonal(Call *call)
{
    Value *packed = operand_of_rank(call, 0, 1, MAX_RANK - 1);
    Band band = band_operand(call, 1);
    int64_t length = value_shape(packed).at[value_rank(packed) - 1];
    int64_t least_rows = length - min64(band.high, 0), least_columns = length + max64(band.low, 0);
    int64_t rows = call->operands.count > 2 ? constant_integer(call, 2) : -1;
    int64_t columns = call->operands.count > 3 ? constant_integer(call, 3) : -1;
    if (rows == -1 && columns == -1)
        rows = columns = max64(least_rows, least_columns);
    Dims shape = checked_shape(call, DIMS(rows == -1 ? least_rows : rows, columns == -1 ? least_columns : columns));
    return place_band(call, band, packed, shape.at[0], shape.at[1], padding_operand(call, 4));
}

static const int64_t *matrix_size(const Call *call)
{
    Dims shape = value_shape(operand_of_rank(call, 0, 2, MAX_RANK));
    return shape.at + shape.count - 2;
}

static Value *lower_set_diagonal(Call *call)
{
    const int64_t *size = matrix_size(call);
    return place_band(call, band_operand(call, 2), operand(call, 1), size[0], size[1], operand(call, 0));
}

static Value *lower_diagonal_part(Call *call)
{
    int64_t rows = matrix_size(call)[0], columns = matrix_size(call)[1];
    Band band = band_operand(call, 1);
    Dims shape = DIMS(band.high - band.low + 1, longest_diagonal(call, band, rows, columns));
    Term diagonal = subtract(number((double)band.high), positions_along(call, shape, 0)),
         along = positions_along(call, shape, 1);
    along = subtract(along, packing_offsets(call, band, diagonal, rows, columns));
    Term row = subtract(along, minimum(diagonal, number(0))), column = add(along, maximum(diagonal, number(0)));
    Term valid = between(row, 0, rows - 1);
    valid = both(valid, between(column, 0, columns - 1));
    Term places = add(multiply(row, number((double)columns)), column);
    Value *packed = take_places(call, operand(call, 0), 2, places, valid, padding_operand(call, 2));
    if (band.low < band.high)
        return packed;
    return build_reshape(call->builder, packed,
                         dims_without(call->scratch, value_shape(packed), value_rank(packed) - 2));
}

static Value *lower_band_part(Call *call)
{
    Dims shape = DIMS(matrix_size(call)[0], matrix_size(call)[1]);
    Term row = positions_along(call, shape, 0), diagonal = subtract(positions_along(call, shape, 1), row), inside = {0};
    for (int side = 0; side < 2; side++) {
        Term most =
            spread_like(call, build_convert(call->builder, scalar_operand(call, 1 + side), type_i32(call->cx)), row);
        Term open = is_negative(most), near = either(open, less_equal(side ? diagonal : negate(diagonal), most));
        inside = side ? both(inside, near) : near;
    }
    Term x = operand_term(call, 0);
    return choose(spread_like(call, inside.value, x), x, number(0)).value;
}

/* These two treat a tensor's axes, or each half of them, as one. */
static Value *lower_tensor_diagonal(Call *call)
{
    Value *x = operand(call, 0);
    Value *flat = build_reshape(call->builder, x, DIMS(type_element_count(x->type)));
    Dims shape = checked_shape(call, dims_join(call->scratch, value_shape(x), value_shape(x)));
    return build_reshape(call->builder, lower_one_as(call, "tf.MatrixDiag", VALUES(flat), NULL), shape);
}

static Value *lower_tensor_diagonal_part(Call *call)
{
    Dims shape = value_shape(operand(call, 0)), first = dims_part(shape, 0, shape.count / 2);
    expect_same_shape(call, shape, dims_join(call->scratch, first, first));
    Value *matrix = build_reshape(call->builder, operand(call, 0), DIMS(dims_product(first), dims_product(first)));
    return build_reshape(call->builder, lower_one_as(call, "tf.MatrixDiagPart", VALUES(matrix), NULL), first);
}

const Lowering DIAGONAL_LOWERINGS[] = {
#include "dialect/array/diagonal.def"
    {NULL},
};
