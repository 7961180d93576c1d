/* Compiles each function of a module, and links them into executable memory. */
#include "target/x86/x86.h"

#include <cpuid.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "target/x86/machine.h"

enum { POOL_ALIGNMENT = 64 };

typedef struct {
    uint8_t *start;
    size_t size;
} Mapping;

bool x86_is_supported(void)
{
    unsigned eax, ebx, ecx, edx;
    /* The check for AVX2 includes that the system saves the registers. */
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}

static void unmap(void *argument)
{
    const Mapping *mapping = argument;
    if (mapping->start)
        munmap(mapping->start, mapping->size);
}

static void apply_relocations(const ObjectCode *object, const int32_t *starts, int32_t pool_start)
{
    for (int i = 0; i < object->relocations.count; i++) {
        Relocation relocation = object->relocations.at[i];
        int32_t distance;
        memcpy(&distance, object->code.at + relocation.position, sizeof distance);
        distance += relocation.function < 0 ? pool_start : starts[relocation.function];
        memcpy(object->code.at + relocation.position, &distance, sizeof distance);
    }
}

static void describe(Arena *arena, const LoopModule *module, const ObjectCode *object, const int32_t *starts,
                     const Mapping *mapping, MachineCode *code)
{
    code->functions = arena_allocate(arena, (size_t)module->functions.count, sizeof *code->functions);
    for (int i = 0; i < module->functions.count; i++) {
        const LoopFunction *function = &module->functions.at[i];
        code->functions[i] = function->code ? (void (*)(void))(mapping->start + starts[i]) : function->external;
    }
    CodeRange *ranges = NEW_ARRAY(arena, CodeRange, object->marks.count);
    for (int i = 0; i < object->marks.count; i++) {
        const CodeMark *mark = &object->marks.at[i];
        size_t end = i + 1 < object->marks.count ? (size_t)mark[1].start : object->code.size;
        ranges[i] = (CodeRange){mapping->start + mark->start, end - (size_t)mark->start, mark->function, mark->mark};
    }
    code->ranges = ranges;
    code->range_count = object->marks.count;
    code->bytes = mapping->size;
}

static Status link_module(Arena *arena, const LoopModule *module, const ObjectCode *object, const int32_t *starts,
                          const Text *pool, MachineCode *code)
{
    size_t pool_start = (size_t)round_up((int64_t)object->code.size, POOL_ALIGNMENT);
    Mapping *mapping = NEW(arena, Mapping);
    /* A vector instruction may read a whole register's worth at a scalar constant. */
    mapping->size = pool_start + pool->size + VECTOR_BYTES;
    arena_on_free(arena, unmap, mapping);
    void *memory = mmap(NULL, mapping->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED)
        return STATUS_ERROR;
    mapping->start = memory;

    apply_relocations(object, starts, (int32_t)pool_start);
    memcpy(mapping->start, text_string(&object->code), object->code.size);
    memcpy(mapping->start + pool_start, text_string(pool), pool->size);
    describe(arena, module, object, starts, mapping, code);
    return mprotect(memory, mapping->size, PROT_READ | PROT_EXEC) == 0 ? STATUS_OK : STATUS_ERROR;
}

Status x86_compile(Arena *arena, const LoopModule *module, MachineCode *code)
{
    Arena *scratch = arena_new(arena_heap(arena));
    ObjectCode object = {.code = {.arena = scratch}};
    ConstantPool pool = {.bytes = {.arena = scratch}};
    int32_t *starts = NEW_ARRAY(scratch, int32_t, module->functions.count);
    for (int i = 0; i < module->functions.count; i++) {
        if (!module->functions.at[i].code) {
            starts[i] = x86_emit_stub(module->functions.at[i].external, i, &pool, &object);
            continue;
        }
        MachineFunction *function = x86_select(arena_new(arena_heap(arena)), module, i, &pool);
        x86_fold(function);
        x86_allocate(function);
        starts[i] = x86_emit(function, i, &object);
        arena_free(function->arena);
    }
    Status status = link_module(arena, module, &object, starts, &pool.bytes, code);
    int cause = errno;
    arena_free(scratch);
    errno = cause;
    return status;
}
