// Prints how often the whole process calls the C library's allocator: up to the end of a first run, and in later ones.
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <vector>

#include "tensel/tensel.h"

static std::atomic<int> calls;

extern "C" {
void *__libc_calloc(size_t count, size_t size);
void *__libc_malloc(size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void *__libc_realloc(void *memory, size_t size);

void *calloc(size_t count, size_t size) noexcept
{
    return calls++, __libc_calloc(count, size);
}

void *malloc(size_t size) noexcept
{
    return calls++, __libc_malloc(size);
}

void *realloc(void *memory, size_t size) noexcept
{
    return calls++, __libc_realloc(memory, size);
}

void *aligned_alloc(size_t alignment, size_t size) noexcept
{
    return calls++, __libc_memalign(alignment, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size) noexcept
{
    return (*memory = aligned_alloc(alignment, size)) ? 0 : ENOMEM;
}
}

int main(int, char **words)
{
    const int64_t batch = 1024, shape[] = {batch, 8, 8};
    std::vector<float> images(batch * 64), confidences(batch);
    std::vector<int32_t> digits(batch);
    const void *inputs[] = {images.data()};
    void *outputs[] = {digits.data(), confidences.data()};
    const tensel_tensor input = {nullptr, {TENSEL_F32, 3, shape}, nullptr};

    tensel_model *model;
    const tensel_program *program;
    tensel_instance *instance;
    calls = 0;
    if (tensel_model_load(words[1], nullptr, &model) || tensel_compile(model, &input, nullptr, &program) ||
        tensel_instance_new(program, 2, &instance) || tensel_run(instance, inputs, outputs))
        return 1;
    int at_first = calls.exchange(0);
    for (int run = 0; run < 10; run++)
        if (tensel_run(instance, inputs, outputs))
            return 1;
    std::printf("%d %d\n", at_first, calls.load());
}
