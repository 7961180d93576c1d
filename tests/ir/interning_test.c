/* Equal names, types and attributes are the same pointer, and different ones are not. */
#include "fixture/fixture.h"
#include "ir/element.h"

static void names_and_types(void **state)
{
    Context *cx = *state;
    assert_ptr_equal(intern(cx, "name"), intern_bytes(cx, (Bytes){"names", 4}));
    assert_ptr_not_equal(intern(cx, "name"), intern(cx, "names"));

    const Type *half = type_float(cx, FLOAT_F16);
    Dims shape = DIMS(2, 3);
    const Type *tensor = type_tensor(cx, shape, half);
    shape.at[0] = 4;
    assert_ptr_equal(tensor, type_tensor(cx, DIMS(2, 3), half));
    assert_ptr_not_equal(tensor, type_tensor(cx, shape, half));
    assert_ptr_not_equal(tensor, type_with_element(cx, tensor, type_float(cx, FLOAT_BF16)));
    assert_ptr_not_equal(type_tensor(cx, NO_DIMS, half), type_unranked(cx, half));
    assert_ptr_not_equal(type_function(cx, TYPES(half), NO_TYPES), type_function(cx, NO_TYPES, TYPES(half)));

    Quantization parameters = {type_integer(cx, 8, SIGNLESS), half, -128, 127, -1, 1, (double[]){0.5}, (int64_t[]){3}};
    const Type *quantized = type_quantized(cx, &parameters);
    assert_ptr_equal(quantized, type_quantized(cx, &parameters));
    parameters.zero_points = (int64_t[]){4};
    assert_ptr_not_equal(quantized, type_quantized(cx, &parameters));
}

static void dictionaries_ignore_order(void **state)
{
    Context *cx = *state;
    const Attribute *one = attribute_i64(cx, 1), *unit = attribute_unit(cx);
    const Attribute *both = attribute_dictionary(cx, FIELDS({"b", one}, {"a", unit}, {"c", NULL}));
    assert_ptr_equal(both, attribute_dictionary(cx, FIELDS({"a", unit}, {"b", one})));
    assert_ptr_not_equal(both, attribute_record(cx, "record", FIELDS({"a", unit}, {"b", one})));
    assert_ptr_equal(attribute_with_field(cx, both, "a", NULL), attribute_with_field(cx, NULL, "b", one));
    assert_int_equal(attribute_field_integer(both, "b", 7), 1);
    assert_int_equal(attribute_field_integer(both, "c", 7), 7);
}

static void dense_data_becomes_a_splat_or_is_shared(void **state)
{
    Context *cx = *state;
    const Type *element = type_integer(cx, 32, SIGNLESS), *small = type_tensor(cx, DIMS(3), element);
    const Attribute *splat = attribute_dense(cx, small, (int32_t[]){-5, -5, -5});
    assert_ptr_equal(splat, attribute_splat(cx, small, &(int32_t){-5}));
    assert_true(dims_equal(attribute_integers(cx->arena, splat), DIMS(-5, -5, -5)));
    assert_int_equal(element_integer(small, attribute_elements(cx->arena, splat), 2), -5);
    assert_false(attribute_dense(cx, small, (int32_t[]){-5, -5, 0})->splat);

    int32_t *data = NEW_ARRAY(cx->arena, int32_t, SMALL_DENSE_BYTES);
    data[SMALL_DENSE_BYTES - 1] = 1;
    assert_ptr_equal(attribute_dense(cx, type_tensor(cx, DIMS(SMALL_DENSE_BYTES), element), data)->bytes.at, data);
}

static void integers_wrap_to_their_width(void **state)
{
    Context *cx = *state;
    assert_int_equal(attribute_integer(cx, type_integer(cx, 4, SIGNLESS), 9)->integer, -7);
    assert_int_equal(attribute_integer(cx, type_integer(cx, 4, UNSIGNED), -1)->integer, 15);
    assert_ptr_equal(attribute_integer(cx, type_bool(cx), -1), attribute_bool(cx, true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {CONTEXT_TEST(names_and_types), CONTEXT_TEST(dictionaries_ignore_order),
                                       CONTEXT_TEST(dense_data_becomes_a_splat_or_is_shared),
                                       CONTEXT_TEST(integers_wrap_to_their_width)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
