#include "api/client.h"

#include <stdlib.h>
#include <string.h>

static void *allocate(void *user, size_t size)
{
    Ledger *ledger = user;
    void *memory = NULL;
    bool fails = ++ledger->allocations == ledger->failing;
    if (fails && ledger->cancellation)
        tensel_cancel(ledger->cancellation);
    if ((fails && !ledger->cancellation) || posix_memalign(&memory, 64, size) != 0)
        return NULL;
    ledger->outstanding++;
    return memory;
}

static void release(void *user, void *memory, size_t size)
{
    (void)size;
    ((Ledger *)user)->outstanding--;
    free(memory);
}

tensel_allocator counting_allocator(Ledger *ledger)
{
    return (tensel_allocator){ledger ? allocate : NULL, release, ledger};
}

void assert_success(tensel_error *error)
{
    if (error)
        fail_msg("%s", tensel_error_text(error));
}

void assert_error(tensel_error *error, const char *part)
{
    if (!error || !strstr(tensel_error_text(error), part))
        fail_msg("expected '%s' in: %s", part, error ? tensel_error_text(error) : "a success");
    tensel_error_free(error);
}

tensel_model *model_from_text(const char *text, const tensel_environment *environment)
{
    tensel_load_options options = {0};
    if (environment)
        options.environment = *environment;
    tensel_model *model;
    assert_success(tensel_model_load_bytes("model.mlir", text, strlen(text), &options, &model));
    return model;
}

tensel_instance *instance_of_model(tensel_model *model, tensel_engine engine)
{
    const tensel_program *program;
    tensel_instance *instance;
    assert_success(tensel_compile(model, NULL, &(tensel_compile_options){engine}, &program));
    assert_success(tensel_instance_new(program, 1, &instance));
    return instance;
}

tensel_error *run_once(tensel_model *model, tensel_engine engine, const void *const *inputs, void *const *outputs)
{
    tensel_instance *instance = instance_of_model(model, engine);
    tensel_error *error = tensel_run(instance, inputs, outputs);
    tensel_instance_free(instance);
    return error;
}

static void capture(void *user, const char *text, size_t size)
{
    Captured *captured = user;
    assert_true(size < sizeof captured->text - captured->size);
    memcpy(captured->text + captured->size, text, size);
    captured->size += size;
}

tensel_sink capture_into(Captured *captured)
{
    *captured = (Captured){0};
    return (tensel_sink){capture, captured};
}
