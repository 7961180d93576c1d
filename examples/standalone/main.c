/* Calls a JAX model with no runtime at all:
 *
 *     tensel compile examples/digits/model.mlir --shape images=1x8x8 --name digits -o digits.c
 *     cc -O2 -I. examples/standalone/main.c digits.c -lm && ./a.out */
#include <digits.h>
#include <stdint.h>
#include <stdio.h>

static const float IMAGE[8][8] = {
    {0, 0, 9, 15, 16, 16, 12, 0}, {0, 0, 5, 6, 6, 14, 10, 0}, {0, 0, 0, 0, 2, 15, 3, 0}, {0, 1, 6, 8, 12, 15, 8, 0},
    {0, 3, 12, 15, 15, 10, 5, 0}, {0, 0, 0, 13, 8, 0, 0, 0},  {0, 0, 4, 16, 2, 0, 0, 0}, {0, 0, 10, 12, 0, 0, 0, 0},
};

int main(void)
{
    static _Alignas(64) char workspace[DIGITS_WORKSPACE_BYTES];
    int32_t digit;
    float confidence;
    digits_reset(workspace);
    int status = digits_run((const void *[]){IMAGE}, (void *[]){&digit, &confidence}, workspace);
    if (status != 0) {
        fprintf(stderr, "%s\n", digits_error(status));
        return 1;
    }
    printf("It is a %d, with a confidence of %.0f%%.\n", digit, 100 * confidence);
    return 0;
}
