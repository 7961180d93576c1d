// Serves one compiled model from several threads of a C++ program: each reads one of the digits in examples/digits.
#include <cstdio>
#include <future>
#include <memory>
#include <stdexcept>
#include <vector>

#include "tensel/tensel.h"

template <typename Object> using Owned = std::unique_ptr<Object, void (*)(Object *)>;

static void check(tensel_error *error)
{
    Owned<tensel_error> owned(error, tensel_error_free);
    if (error)
        throw std::runtime_error(tensel_error_text(error));
}

// The program is shared. What a run writes to is in the instance and in the caller's own buffers.
static int32_t read_digit(const tensel_program *program, const float *image)
{
    tensel_instance *instance;
    check(tensel_instance_new(program, 1, &instance));
    Owned<tensel_instance> owned(instance, tensel_instance_free);

    int32_t digit;
    float confidence;
    const void *inputs[] = {image};
    void *outputs[] = {&digit, &confidence};
    check(tensel_run(instance, inputs, outputs));
    return digit;
}

static void serve(const char *model_path, const char *samples_path)
{
    tensel_model *model;
    check(tensel_model_load(model_path, nullptr, &model));
    Owned<tensel_model> owned_model(model, tensel_model_free);

    tensel_arrays *samples;
    check(tensel_arrays_new(nullptr, &samples));
    Owned<tensel_arrays> owned_samples(samples, tensel_arrays_free);
    check(tensel_arrays_read(samples, samples_path, nullptr));
    check(tensel_arrays_match(samples, model));
    const tensel_tensor &images = tensel_arrays_list(samples).at[0];

    const int64_t shape[] = {1, 8, 8};
    const tensel_tensor one_image = {nullptr, {TENSEL_F32, 3, shape}, nullptr};
    const tensel_program *program;
    check(tensel_compile(model, &one_image, nullptr, &program));

    std::vector<std::future<int32_t>> answers;
    for (int64_t i = 0; i < images.type.shape[0]; i++)
        answers.push_back(
            std::async(std::launch::async, read_digit, program, static_cast<float *>(images.data) + i * 64));
    for (auto &answer : answers)
        std::printf("%d\n", answer.get());
}

int main(int count, char **words)
{
    if (count != 3) {
        std::fputs("Usage: serve model.mlir samples.npz\n", stderr);
        return 2;
    }
    try {
        serve(words[1], words[2]);
    } catch (const std::runtime_error &error) {
        std::fputs(error.what(), stderr);
        return 1;
    }
}
