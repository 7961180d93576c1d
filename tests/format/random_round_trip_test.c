/* Random programs keep their results when they are written and read again. */
#include <string.h>

#include "codegen/random/trial.h"
#include "fixture/fixture.h"
#include "format/bytecode/bytecode.h"
#include "format/mlir/text.h"
#include "pass/pass.h"

enum { SEEDS = 300 };

static const char *check_text(const Trial *trial)
{
    Context *cx = trial->cx;
    Text text = {.arena = cx->arena};
    mlir_print(cx, trial->program.module, &(PrintOptions){.generic = trial->seed % 2}, &text);
    Op *module = NULL;
    if (mlir_parse(cx, (Bytes){text.at, text.size}, &(ParseOptions){"random.mlir"}, &module) != STATUS_OK)
        return last_error(cx);
    if (strcmp(module_text(cx, module), trial->text) != 0)
        return "it prints differently once it has been read";
    return trial_compare_module(trial, module);
}

static const char *check_bytecode(const Trial *trial)
{
    Context *cx = trial->cx;
    Text bytes = {.arena = cx->arena};
    Op *module = trial_copy(trial);
    if (legalize_chlo(cx, module, "") != STATUS_OK || drop_checks(cx, module, "") != STATUS_OK ||
        bytecode_write(cx, module, OLDEST_THAT_FITS, &bytes) != STATUS_OK ||
        bytecode_read(cx, (Bytes){bytes.at, bytes.size}, "random.mlirbc", &module) != STATUS_OK)
        return last_error(cx);
    return trial_compare_module(trial, module);
}

static void text_keeps_results(void **state)
{
    (void)state;
    try_seeds(PROGRAM_OF_ALL_OPS, SEEDS, SMALL_TENSORS, check_text);
}

static void bytecode_keeps_results(void **state)
{
    (void)state;
    try_seeds(PROGRAM_OF_ALL_OPS, SEEDS, SMALL_TENSORS, check_bytecode);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(text_keeps_results), cmocka_unit_test(bytecode_keeps_results)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
