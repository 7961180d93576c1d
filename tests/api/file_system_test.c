/* Files by URI. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/client.h"

#define SHARDED TESTS_FOLDER "/format/tensorflow/Inputs/sharded"

static const char NEGATE[] = "func.func @main(%x: tensor<i32>) -> tensor<i32> {\n"
                             "  %0 = stablehlo.negate %x : tensor<i32>\n  return %0 : tensor<i32>\n}\n";

static int set_up(void **state)
{
    tensel_environment *environment = *state = calloc(1, sizeof *environment);
    return !environment || tensel_file_systems_new(NULL, &environment->file_systems);
}

static int tear_down(void **state)
{
    tensel_file_systems_free(((tensel_environment *)*state)->file_systems);
    free(*state);
    return 0;
}

static tensel_error *write_text(const tensel_environment *environment, const char *path, const char *text)
{
    return tensel_write_file(environment, path, text, strlen(text));
}

static void assert_contents(const tensel_environment *environment, const char *path, const char *text)
{
    Captured captured;
    assert_success(tensel_read_file(environment, path, capture_into(&captured)));
    assert_string_equal(captured.text, text);
}

static void assert_negates(tensel_model *model)
{
    int32_t y = 0;
    assert_success(run_once(model, TENSEL_ENGINE_NATIVE, (const void *[]){&(int32_t){4}}, (void *[]){&y}));
    assert_int_equal(y, -4);
    tensel_model_free(model);
}

static void memory_holds_files_and_folders(void **state)
{
    const tensel_environment *environment = *state;
    assert_success(write_text(environment, "memory://a/b", "first"));
    assert_success(write_text(environment, "memory://a/bc", ""));
    assert_success(write_text(environment, "memory://a/b", "second"));
    assert_success(write_text(environment, "memory://a/b", "third"));
    assert_contents(environment, "MEMORY:///a//b", "third");
    assert_contents(environment, "memory://a/bc", "");
    assert_error(write_text(environment, "memory://a", ""), strerror(EISDIR));
    assert_error(write_text(environment, "memory://a/b/c", ""), strerror(ENOTDIR));
    assert_success(tensel_remove_file(environment, "memory://a/b"));
    assert_error(tensel_read_file(environment, "memory://a/b", (tensel_sink){0}), strerror(ENOENT));
    assert_error(write_text(environment, "other://a", ""), "cannot write other://a: no file system has its scheme");
    assert_error(write_text(NULL, "memory://a", ""), "no file system has its scheme");
}

static void arrays_and_models_pass_through_memory(void **state)
{
    const tensel_environment *environment = *state;
    tensel_arrays *arrays;
    assert_success(tensel_arrays_new(environment, &arrays));
    assert_success(tensel_arrays_add(arrays, (tensel_tensor){"x", {TENSEL_I32}, &(int32_t){4}}));
    assert_success(tensel_arrays_write(arrays, "memory://x.npz"));
    assert_success(tensel_arrays_read(arrays, "memory://x.npz", NULL));
    assert_int_equal(*(int32_t *)tensel_arrays_list(arrays).at[1].data, 4);
    tensel_arrays_free(arrays);

    tensel_model *model;
    assert_success(write_text(environment, "memory://model", NEGATE));
    assert_success(tensel_model_load("memory://model", &(tensel_load_options){*environment}, &model));
    assert_success(tensel_remove_file(environment, "memory://model"));
    assert_negates(model);
}

static void options_are_listed_and_set(void **state)
{
    const tensel_environment *environment = *state;
    tensel_file_systems *systems = environment->file_systems;
    assert_string_equal(tensel_file_systems_scheme(systems, 0), "file");
    assert_string_equal(tensel_file_systems_scheme(systems, 1), "memory");
    assert_null(tensel_file_systems_scheme(systems, 2));
    assert_string_equal(tensel_file_systems_option(systems, "memory", 0).name, "capacity");
    assert_null(tensel_file_systems_option(systems, "memory", 1).name);
    assert_error(tensel_file_systems_set_option(systems, "memory", "size", "1"), "it has capacity");
    assert_error(tensel_file_systems_set_option(systems, "memory", "capacity", "-1"), strerror(EINVAL));
    assert_error(tensel_file_systems_set_option(systems, "none", "capacity", "1"), "no file system has the scheme");
    assert_success(tensel_file_systems_set_option(systems, "memory", "capacity", "4"));
    assert_string_equal(tensel_file_systems_option(systems, "memory", 0).value, "4");

    assert_success(write_text(environment, "memory://a", "123"));
    assert_success(write_text(environment, "memory://a", "1234"));
    assert_error(write_text(environment, "memory://a", "12345"), strerror(ENOSPC));
    assert_error(write_text(environment, "memory://b", "1"), strerror(ENOSPC));
    assert_contents(environment, "memory://a", "1234");
}

typedef struct {
    int descriptor;
    char seen;
} Overwriter;

static void overwrite_and_look(void *user, const char *contents, size_t size)
{
    Overwriter *overwriter = user;
    assert_int_equal(pwrite(overwriter->descriptor, "b", 1, 0), size);
    overwriter->seen = *contents;
}

static void a_local_file_is_mapped_or_copied(void **state)
{
    const tensel_environment *environment = *state;
    char uri[] = "file:///tmp/tensel-test-XXXXXX";
    Overwriter overwriter = {mkstemp(uri + strlen("file://"))};
    for (int map = 0; map < 2; map++) {
        assert_int_equal(pwrite(overwriter.descriptor, "a", 1, 0), 1);
        assert_success(
            tensel_file_systems_set_option(environment->file_systems, "file", "map", map ? "true" : "false"));
        assert_success(tensel_read_file(environment, uri, (tensel_sink){overwrite_and_look, &overwriter}));
        assert_int_equal(overwriter.seen, map ? 'b' : 'a');
    }
    close(overwriter.descriptor);
    assert_success(tensel_remove_file(NULL, uri));
    assert_error(tensel_remove_file(NULL, uri), strerror(ENOENT));
}

/* A file system whose files are those of one SavedModel, under the folder "model". */
typedef struct {
    int opened, closed;
} Mirror;

static void copy_contents(void *user, const char *contents, size_t size)
{
    void *copy = malloc(size + 1);
    assert_non_null(copy);
    *(tensel_file *)user = (tensel_file){memcpy(copy, contents, size), size, copy};
}

static int open_mirrored(void *user, const char *path, tensel_file *file)
{
    if (strcmp(path, "model") == 0)
        return EISDIR;
    char real[4096];
    snprintf(real, sizeof real, SHARDED "%s", strncmp(path, "model/", 6) == 0 ? path + 5 : "/absent");
    tensel_error *error = tensel_read_file(NULL, real, (tensel_sink){copy_contents, file});
    int reason = error ? ENOENT : 0;
    ((Mirror *)user)->opened += !error;
    tensel_error_free(error);
    return reason;
}

static void close_mirrored(void *user, const tensel_file *file)
{
    ((Mirror *)user)->closed++;
    free(file->handle);
}

static void write_as_text(const tensel_environment *environment, const char *path, Captured *captured)
{
    tensel_model *model;
    assert_success(tensel_model_load(path, &(tensel_load_options){*environment}, &model));
    assert_success(tensel_convert(model, NULL, NULL, capture_into(captured)));
    tensel_model_free(model);
}

static void a_saved_model_is_read_through_a_plugged_in_system(void **state)
{
    const tensel_environment *environment = *state;
    Mirror mirror = {0};
    tensel_file_system system = {"9", &mirror, open_mirrored, close_mirrored};
    assert_error(tensel_file_systems_add(environment->file_systems, &system), "'9' is no scheme");
    system.scheme = "mirror";
    assert_success(tensel_file_systems_add(environment->file_systems, &system));
    Captured direct, mirrored;
    write_as_text(environment, SHARDED, &direct);
    write_as_text(environment, "mirror://model", &mirrored);
    assert_string_equal(mirrored.text, direct.text);
    assert_true(mirror.opened > 2 && mirror.closed == mirror.opened);
    assert_error(write_text(environment, "mirror://new", ""), strerror(EROFS));

    system.scheme = "file";
    assert_success(tensel_file_systems_add(environment->file_systems, &system));
    assert_error(tensel_read_file(environment, SHARDED "/saved_model.pb", (tensel_sink){0}), strerror(ENOENT));
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    for (Ledger ledger = {.failing = 1};; ledger = (Ledger){.failing = ledger.failing + 1}) {
        tensel_environment environment = {counting_allocator(&ledger)};
        tensel_error *error = tensel_file_systems_new(&environment, &environment.file_systems);
        error = error ? error : write_text(&environment, "memory://a", NEGATE);
        error = error ? error : tensel_read_file(&environment, "memory://a", (tensel_sink){0});
        bool failed = error;
        tensel_error_free(error);
        tensel_file_systems_free(environment.file_systems);
        assert_int_equal(ledger.outstanding, 0);
        assert_int_equal(failed, ledger.allocations >= ledger.failing);
        if (!failed)
            return;
    }
}

int main(void)
{
#define WITH_FILE_SYSTEMS(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        WITH_FILE_SYSTEMS(memory_holds_files_and_folders),
        WITH_FILE_SYSTEMS(arrays_and_models_pass_through_memory),
        WITH_FILE_SYSTEMS(options_are_listed_and_set),
        WITH_FILE_SYSTEMS(a_local_file_is_mapped_or_copied),
        WITH_FILE_SYSTEMS(a_saved_model_is_read_through_a_plugged_in_system),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
