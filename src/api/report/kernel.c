#include "api/report/kernel.h"

#include "tensel/report.h"

int kernel_of_range(const tensel_program *program, const CodeRange *range, int *sharing)
{
    const Generated *generated = &program->generated;
    *sharing = 1;
    if (range->function == generated->entry)
        return range->mark < generated->kernels.count ? (int)range->mark : -1;
    int first = -1;
    for (int i = 0; i < generated->kernels.count; i++) {
        if (generated->kernels.at[i].function != range->function)
            continue;
        *sharing += first >= 0;
        first = first < 0 ? i : first;
    }
    return first;
}

const char *source_line_of(Context *cx, Arena *scratch, const Op *op)
{
    Frames frames = location_frames(scratch, op ? op_source(cx, op) : NULL);
    if (!frames.count)
        return intern(cx, "");
    const Frame *frame = frames.at;
    if (!frame->line)
        return intern(cx, frame->function ? frame->function : frame->file);
    return intern(cx, arena_format(scratch, "%s:%d", frame->file, frame->line));
}

const char *kernel_title(Arena *arena, const KernelInfo *kernel)
{
    const Op *op = kernel->op;
    if (!op || !op->results.count)
        return op ? arena_format(arena, "%s %s", kernel->name, op->name) : kernel->name;
    return arena_format(arena, "%s %s %s", kernel->name, op->name, dims_text(arena, value_shape(op_result(op))));
}

typedef struct {
    const tensel_program *program;
    tensel_sink sink;
} MapRequest;

static Status write_perf_map(Context *cx, Arena *scratch, void *argument)
{
    const MapRequest *request = argument;
    const tensel_program *program = request->program;
    Text text = {.arena = scratch};
    for (int i = 0, sharing; i < program->code.range_count; i++) {
        const CodeRange *range = &program->code.ranges[i];
        int number = kernel_of_range(program, range, &sharing);
        const KernelInfo *kernel = number < 0 ? NULL : &program->generated.kernels.at[number];
        size_t start = text.size;
        text_format(&text, "%" PRIxPTR " %zx tensel %s %s", (uintptr_t)range->start, range->size,
                    kernel ? kernel_title(scratch, kernel)
                           : program->generated.module.functions.at[range->function].name,
                    kernel ? source_line_of(cx, scratch, kernel->op) : "");
        for (size_t at = start; at < text.size; at++)
            text.at[at] = text.at[at] == '\n' ? ' ' : text.at[at];
        text_append(&text, "\n");
    }
    sink_write(request->sink, &text);
    return STATUS_OK;
}

tensel_error *tensel_program_write_perf_map(const tensel_program *program, tensel_sink output)
{
    return owner_call(&program->model->owner, write_perf_map, &(MapRequest){program, output});
}
