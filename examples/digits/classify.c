/* Calls a JAX model from C: reads handwritten digits, and shows them with what the model makes of them. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tensel/tensel.h"

enum { SIDE = 8, TIMED_MS = 100 };

static void check(tensel_error *error)
{
    if (!error)
        return;
    fputs(tensel_error_text(error), stderr);
    tensel_error_free(error);
    exit(EXIT_FAILURE);
}

static double now_ms(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static char shade(float pixel)
{
    return " .+#"[(pixel > 2) + (pixel > 6) + (pixel > 11)];
}

static void show(const float *images, const int32_t *digits, const float *confidences, int64_t count)
{
    for (int row = 0; row < SIDE; row++) {
        for (int64_t column = 0; column < count * SIDE; column++)
            putchar(shade(images[(column / SIDE * SIDE + row) * SIDE + column % SIDE]));
        putchar('\n');
    }
    putchar('\n');
    for (int64_t i = 0; i < count; i++)
        printf("    %-4d", digits[i]);
    putchar('\n');
    for (int64_t i = 0; i < count; i++)
        printf("  %3.0f%%  ", 100 * confidences[i]);
    putchar('\n');
}

int main(int count, char **words)
{
    if (count != 3) {
        fputs("Usage: classify model.mlir samples.npz\n", stderr);
        return 2;
    }
    tensel_arrays *inputs, *outputs;
    check(tensel_arrays_new(NULL, &inputs));
    check(tensel_arrays_new(NULL, &outputs));
    check(tensel_arrays_read(inputs, words[2], NULL));

    /* The model leaves its batch size open, so it is compiled for the images at hand. */
    double start = now_ms();
    tensel_model *model;
    const tensel_program *program;
    tensel_instance *instance;
    check(tensel_model_load(words[1], NULL, &model));
    check(tensel_arrays_match(inputs, model));
    const tensel_tensor *images = tensel_arrays_list(inputs).at;
    check(tensel_compile(model, images, NULL, &program));
    check(tensel_instance_new(program, 0, &instance));
    double compile_ms = now_ms() - start;

    for (int i = 0; i < tensel_program_outputs(program).count; i++)
        check(tensel_arrays_add(outputs, tensel_program_outputs(program).at[i]));
    void *digits = tensel_arrays_list(outputs).at[0].data, *confidences = tensel_arrays_list(outputs).at[1].data;
    int runs = 0;
    for (start = now_ms(); runs == 0 || now_ms() < start + TIMED_MS; runs++)
        check(tensel_run(instance, (const void *[]){images->data}, (void *[]){digits, confidences}));
    double run_ms = (now_ms() - start) / runs;

    show(images->data, digits, confidences, images->type.shape[0]);
    printf("\nLoaded and compiled in %.1f ms; a run takes %.3f ms.\n", compile_ms, run_ms);

    tensel_instance_free(instance);
    tensel_model_free(model);
    tensel_arrays_free(inputs);
    tensel_arrays_free(outputs);
    return EXIT_SUCCESS;
}
