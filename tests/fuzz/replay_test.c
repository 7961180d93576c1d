/* Inputs that once crashed, hung or leaked under the fuzzer. Some of them show it only in the sanitized build. */
#include <glob.h>
#include <unistd.h>

#include "fixture/fixture.h"
#include "fuzz/exercise.h"
#include "support/file.h"

static Reached replay(Context *cx, const char *path, Reached (*exercise)(const char *, size_t, unsigned))
{
    Bytes contents;
    assert_int_equal(file_read(cx->arena, path, &contents), STATUS_OK);
    return exercise(contents.at, contents.size, EVERY_USE);
}

static void sound_files_go_all_the_way(void **state)
{
    assert_int_equal(replay(*state, TESTS_FOLDER "/../examples/digits/model.mlir", exercise_model), REACHED_RUN);
    assert_int_equal(replay(*state, TESTS_FOLDER "/../examples/digits/samples.npz", exercise_arrays), REACHED_LOADED);
}

static void replay_all(Context *cx, const char *pattern, Reached (*exercise)(const char *, size_t, unsigned))
{
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        print_message("%s\n", found.gl_pathv[i]);
        replay(cx, found.gl_pathv[i], exercise);
    }
    globfree(&found);
}

static void findings_stay_fixed(void **state)
{
    replay_all(*state, TESTS_FOLDER "/fuzz/Inputs/models/*", exercise_model);
}

int main(void)
{
    alarm(300); /* what fails here may hang */
    const struct CMUnitTest tests[] = {CONTEXT_TEST(sound_files_go_all_the_way), CONTEXT_TEST(findings_stay_fixed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
