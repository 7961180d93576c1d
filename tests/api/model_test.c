/* The C interface, as a client sees it. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "api/client.h"

static const char SQUARE[] = "func.func @main(%x: tensor<?xf32> loc(\"x\")) -> tensor<?xf32> {\n"
                             "  %0 = stablehlo.multiply %x, %x : tensor<?xf32> loc(\"square\"(\"model.py\":4:2))\n"
                             "  return %0 : tensor<?xf32>\n"
                             "}\n";

enum { COUNT = 1000 };
static const tensel_tensor INPUT = {.type = {TENSEL_F32, 1, (const int64_t[]){COUNT}}};

typedef struct {
    tensel_model *model;
    const tensel_program *program;
    tensel_instance *instance;
} Client;

static tensel_error *start(Client *client, Ledger *ledger, tensel_engine engine)
{
    tensel_load_options options = {.environment.allocator = counting_allocator(ledger)};
    *client = (Client){0};
    tensel_error *error = tensel_model_load_bytes("square", SQUARE, strlen(SQUARE), &options, &client->model);
    error = error ? error : tensel_compile(client->model, &INPUT, &(tensel_compile_options){engine}, &client->program);
    return error ? error : tensel_instance_new(client->program, 1, &client->instance);
}

static void stop(Client *client)
{
    tensel_instance_free(client->instance);
    tensel_model_free(client->model);
}

/* Aborts on a wrong answer, since it also serves other threads than the test's. */
static tensel_error *run(tensel_instance *instance, float first)
{
    float x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++)
        x[i] = first + (float)i;
    tensel_error *error = tensel_run(instance, (const void *[]){x}, (void *[]){y});
    for (int i = 0; !error && i < COUNT; i++)
        if (y[i] != x[i] * x[i])
            abort();
    return error;
}

static void programs_are_cached_by_shape_and_options(void **state)
{
    (void)state;
    Client client;
    assert_null(start(&client, NULL, TENSEL_ENGINE_NATIVE));
    assert_true(tensel_model_inputs(client.model).at[0].type.shape[0] == TENSEL_DYNAMIC);
    assert_int_equal(tensel_type_bytes(tensel_program_outputs(client.program).at[0].type), COUNT * sizeof(float));

    const tensel_program *other;
    tensel_tensor shorter = {.type = {TENSEL_F32, 1, (const int64_t[]){3}}};
    assert_null(tensel_compile(client.model, &shorter, NULL, &other));
    assert_int_equal(tensel_program_outputs(other).at[0].type.shape[0], 3);
    assert_null(tensel_compile(client.model, &INPUT, &(tensel_compile_options){.no_fold = true, .consume_model = true},
                               &other));
    assert_ptr_not_equal(other, client.program);
    assert_null(tensel_compile(client.model, &INPUT, NULL, &other));
    assert_ptr_equal(other, client.program);
    assert_error(tensel_compile(client.model, &INPUT, &(tensel_compile_options){.profile = true}, &other),
                 "load it again");
    stop(&client);
}

static void wrong_requests_are_errors_that_outlive_the_model(void **state)
{
    (void)state;
    Client client;
    assert_null(start(&client, NULL, TENSEL_ENGINE_NATIVE));
    const tensel_program *program;
    tensel_instance *instance;
    assert_error(tensel_compile(client.model, NULL, NULL, &program), "x: tensor<?xf32>");
    assert_error(tensel_instance_new(client.program, -1, &instance), "threads");
    assert_error(tensel_instance_write_profile(client.instance, TENSEL_PROFILE_TEXT, (tensel_sink){0}),
                 "for profiling");
    tensel_error *error = tensel_compile(client.model, &(tensel_tensor){.type = {TENSEL_I8}}, NULL, &program);
    assert_null(run(client.instance, 1));
    stop(&client);
    assert_error(error, "'x' is a tensor<i8>");
}

static void a_constant_needs_data(void **state)
{
    (void)state;
    tensel_model *model = model_from_text(SQUARE, NULL);
    assert_error(tensel_model_set_constant(model, (tensel_tensor){"x", INPUT.type}), "has no data");
    assert_int_equal(tensel_model_inputs(model).count, 1);
    tensel_model_free(model);
}

static void a_run_allocates_nothing(void **state)
{
    (void)state;
    Client client;
    Ledger ledger = {0};
    assert_null(start(&client, &ledger, TENSEL_ENGINE_NATIVE));
    int before = ledger.allocations;
    assert_null(run(client.instance, 1));
    assert_int_equal(ledger.allocations, before);
    stop(&client);
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    for (tensel_engine engine = TENSEL_ENGINE_NATIVE; engine <= TENSEL_ENGINE_REFERENCE; engine++) {
        for (int failing = 1;; failing++) {
            Client client;
            Ledger ledger = {.failing = failing};
            tensel_error *error = start(&client, &ledger, engine);
            error = error ? error : run(client.instance, 1);
            stop(&client);
            bool has_failed = ledger.allocations >= failing;
            if (has_failed)
                assert_error(error, "out of memory");
            else
                assert_success(error);
            assert_int_equal(ledger.outstanding, 0);
            if (!has_failed)
                break;
        }
    }
}

static void *compile_and_run(void *model)
{
    tensel_error *error = NULL;
    for (int round = 0; round < 20 && !error; round++) {
        const tensel_program *program;
        tensel_instance *instance = NULL;
        error = tensel_compile(model, &INPUT, &(tensel_compile_options){round % 2, round / 2 % 2}, &program);
        error = error ? error : tensel_instance_new(program, 2, &instance);
        error = error ? error : run(instance, (float)round);
        tensel_instance_free(instance);
    }
    return error;
}

static void threads_share_a_model(void **state)
{
    (void)state;
    Client client;
    assert_null(start(&client, NULL, TENSEL_ENGINE_NATIVE));
    pthread_t threads[4];
    for (int i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, compile_and_run, client.model), 0);
    for (int i = 0; i < COUNT_OF(threads); i++) {
        void *error;
        pthread_join(threads[i], &error);
        assert_null(error);
    }
    stop(&client);
}

typedef struct {
    tensel_instance *instance;
    sigjmp_buf resume;
    char report[1024];
} Fault;

static Fault fault; /* NOLINT(cppcoreguidelines-avoid-non-const-global-variables): for the signal handler */

static void keep_report(void *user, const char *text, size_t size)
{
    (void)user;
    snprintf(fault.report, sizeof fault.report, "%.*s", (int)size, text);
}

static void on_fault(int number, siginfo_t *signal, void *context)
{
    const void *code = (const void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    tensel_instance_describe_fault(fault.instance, code, signal->si_addr, (tensel_sink){keep_report});
    siglongjmp(fault.resume, number);
}

static void a_fault_leads_to_the_op_and_the_buffer(void **state)
{
    (void)state;
    Client client;
    assert_null(start(&client, NULL, TENSEL_ENGINE_NATIVE));
    assert_false(tensel_instance_describe_fault(client.instance, SQUARE, NULL, (tensel_sink){keep_report}));

    float y[COUNT];
    void *unreadable = mmap(NULL, sizeof y, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct sigaction previous;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, &previous);
    fault.instance = client.instance;
    if (sigsetjmp(fault.resume, 1) == 0)
        tensel_run(client.instance, (const void *[]){unreadable}, (void *[]){y});
    sigaction(SIGSEGV, &previous, NULL);
    munmap(unreadable, sizeof y);

    assert_non_null(strstr(fault.report, "stablehlo.multiply [1000]\n  at square (model.py:4:2)\n"));
    assert_non_null(strstr(fault.report, "of the input 'x' (4000 bytes)"));
    stop(&client);
}

static void printing_leaves_nothing_behind(void **state)
{
    static const char PRINTS[] = "func.func @main(%x: tensor<999xf32>) {\n"
                                 "  \"tf.PrintV2\"(%x) {summarize = -1} : (tensor<999xf32>) -> ()\n  return\n}";
    static const float x[999];
    (void)state;
    FOR_EACH_ENGINE (engine) {
        Ledger ledger = {0};
        tensel_model *model = model_from_text(PRINTS, &(tensel_environment){.allocator = counting_allocator(&ledger)});
        tensel_instance *instance = instance_of_model(model, engine);
        assert_success(tensel_run(instance, (const void *[]){x}, NULL));
        int held = ledger.outstanding;
        for (int i = 0; i < 200; i++)
            assert_success(tensel_run(instance, (const void *[]){x}, NULL));
        assert_int_equal(ledger.outstanding, held);
        tensel_instance_free(instance);
        tensel_model_free(model);
    }
}

static void formats_can_be_listed(void **state)
{
    (void)state;
    assert_string_equal(tensel_format_name(TENSEL_FORMAT_BYTECODE), "bytecode");
    assert_string_equal(tensel_format_extension(TENSEL_FORMAT_BYTECODE), ".mlirbc");
    assert_null(tensel_format_extension(TENSEL_FORMAT_SAVED_MODEL));
    assert_null(tensel_format_name(TENSEL_FORMAT_SAVED_MODEL + 1));
    assert_null(tensel_format_extension((tensel_format)-1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_are_cached_by_shape_and_options),
        cmocka_unit_test(wrong_requests_are_errors_that_outlive_the_model),
        cmocka_unit_test(a_constant_needs_data),
        cmocka_unit_test(formats_can_be_listed),
        cmocka_unit_test(a_run_allocates_nothing),
        cmocka_unit_test(printing_leaves_nothing_behind),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(threads_share_a_model),
        cmocka_unit_test(a_fault_leads_to_the_op_and_the_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
