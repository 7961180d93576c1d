/* Programs that share threads and memory. */
#include <stdlib.h>
#include <string.h>

#include "fixture/fixture.h"
#include "tensel/tensel.h"

/* The first product needs the arena, and both need the threads' scratch. */
static const char CUBE[] = "func.func @main(%x: tensor<?x?xf32> {jax.buffer_donor = true}, %y: tensor<?x?xf32>)\n"
                           "    -> tensor<?x?xf32> {\n"
                           "  %0 = stablehlo.dot %x, %y : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>\n"
                           "  %1 = stablehlo.dot %0, %y : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>\n"
                           "  return %1 : tensor<?x?xf32>\n"
                           "}\n";

static tensel_model *load_cube(void)
{
    tensel_model *model;
    assert_null(tensel_model_load_bytes("cube", CUBE, strlen(CUBE), NULL, &model));
    return model;
}

static void cube_ones(tensel_model *model, tensel_workspace *workspace, int64_t side)
{
    tensel_tensor square = {.type = {TENSEL_F32, 2, (const int64_t[]){side, side}}};
    const tensel_program *program;
    tensel_instance *instance;
    assert_null(tensel_compile(model, (tensel_tensor[]){square, square}, NULL, &program));
    assert_null(tensel_instance_new_bare(program, &instance));

    int64_t count = side * side;
    float *ones = malloc(2 * (size_t)count * sizeof(float)), *cube = ones + count;
    for (int64_t i = 0; i < count; i++)
        ones[i] = 1;
    assert_null(tensel_run_in(workspace, instance, (const void *[]){ones, ones}, (void *[]){cube}));
    for (int64_t i = 0; i < count; i++)
        assert_true(cube[i] == (float)count);

    tensel_error *error = tensel_run(instance, (const void *[]){ones, ones}, (void *[]){cube});
    assert_non_null(strstr(tensel_error_text(error), "needs a workspace"));
    tensel_error_free(error);
    free(ones);
    tensel_instance_free(instance);
}

static void a_workspace_grows_with_its_programs(void **state)
{
    (void)state;
    tensel_model *model = load_cube();
    tensel_workspace *workspace;
    assert_null(tensel_workspace_new(NULL, 3, &workspace));
    static const int64_t SIDES[] = {1, 100, 9, 300, 100};
    for (size_t i = 0; i < sizeof SIDES / sizeof *SIDES; i++)
        cube_ones(model, workspace, SIDES[i]);
    tensel_workspace_free(workspace);
    tensel_model_free(model);

    tensel_error *error = tensel_workspace_new(NULL, -1, &workspace);
    assert_non_null(strstr(tensel_error_text(error), "-1 threads"));
    assert_null(workspace);
    tensel_error_free(error);
}

static void a_model_knows_its_donated_inputs(void **state)
{
    (void)state;
    tensel_model *model = load_cube();
    assert_true(tensel_model_input_is_donated(model, 0));
    assert_false(tensel_model_input_is_donated(model, 1));
    assert_false(tensel_model_input_is_donated(model, 2));
    tensel_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_workspace_grows_with_its_programs),
        cmocka_unit_test(a_model_knows_its_donated_inputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
