#include "ir/context.h"

#include <string.h>

#include "ir/location.h"
#include "ir/op.h"

Context *context_new(Heap *heap, const OpInfo *ops, int op_count)
{
    Arena *arena = arena_new(heap);
    Context *cx = NEW(arena, Context);
    *cx = (Context){.heap = heap, .arena = arena, .ops = ops};
    for (int kind = 1; kind < op_count; kind++)
        map_put(arena, &cx->ops_by_name, intern(cx, ops[kind].name), (void *)&ops[kind]);
    return cx;
}

const char *intern_bytes(Context *cx, Bytes name)
{
    uint64_t hash = hash_bytes(0, name.at, name.size);
    Bytes *known = set_find(&cx->names, hash, same_bytes, &name);
    if (!known) {
        known = arena_allocate(cx->arena, 1, sizeof *known + name.size + 1);
        *known = (Bytes){(char *)(known + 1), name.size};
        if (name.size)
            memcpy(known + 1, name.at, name.size);
        set_add(cx->arena, &cx->names, hash, known);
    }
    return known->at;
}

const char *intern(Context *cx, const char *name)
{
    return intern_bytes(cx, (Bytes){name, strlen(name)});
}

__attribute__((format(printf, 4, 0))) static void record(Context *cx, Severity severity, const Location *loc,
                                                         const char *format, va_list arguments)
{
    if (!cx->messages)
        cx->messages = arena_new(cx->heap);
    Text message = {.arena = cx->messages};
    text_format_list(&message, format, arguments);
    PUSH(cx->arena, cx->diagnostics, {severity, loc, text_string(&message)});
}

Status error_at(Context *cx, const Location *loc, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(cx, SEVERITY_ERROR, loc, format, arguments);
    va_end(arguments);
    return STATUS_ERROR;
}

void clear_diagnostics(Context *cx)
{
    arena_free(cx->messages);
    cx->messages = NULL;
    cx->diagnostics.count = 0;
}

void diagnose(Context *cx, Severity severity, const Location *loc, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(cx, severity, loc, format, arguments);
    va_end(arguments);
}

const char *severity_name(Severity severity)
{
    static const char *const NAMES[] = {"error", "warning", "note", "remark", "output"};
    return NAMES[severity];
}

void diagnostic_write(Text *text, const Diagnostic *diagnostic)
{
    if (diagnostic->severity == SEVERITY_OUTPUT) {
        text_append(text, diagnostic->message);
        return;
    }
    Frames frames = location_frames(text->arena, diagnostic->loc);
    if (frames.count) {
        frame_position_write(text, frames.at);
        text_append(text, ": ");
    }
    text_format(text, "%s: %s\n", severity_name(diagnostic->severity), diagnostic->message);
    if (frames.count > 1 || (frames.count == 1 && frames.at[0].function))
        frames_write(text, frames);
}

Status check_cancelled(Context *cx, const Location *loc)
{
    return cx->cancelled && __atomic_load_n(cx->cancelled, __ATOMIC_RELAXED) ? error_at(cx, loc, "cancelled")
                                                                             : STATUS_OK;
}
