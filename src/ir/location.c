#include "ir/location.h"

/* Locations share their parts, so a small file can describe an enormous stack. */
enum { MOST_VISITS = 1024 };

static const Location *keep(Context *cx, Location location)
{
    return arena_copy(cx->arena, &location, sizeof location);
}

const Location *location_file(Context *cx, const char *file, int line, int column)
{
    return location_range(cx, file, line, column, line, column);
}

const Location *location_range(Context *cx, const char *file, int line, int column, int end_line, int end_column)
{
    return keep(cx, (Location){LOCATION_FILE, file, .line = line, .column = column, .end_line = end_line,
                               .end_column = end_column});
}

const Location *location_name(Context *cx, const char *name, const Location *inner)
{
    return keep(cx, (Location){LOCATION_NAME, name, .inner = inner});
}

const Location *location_call_site(Context *cx, const Location *callee, const Location *caller)
{
    return keep(cx, (Location){LOCATION_CALL_SITE, .inner = callee, .caller = caller});
}

const Location *location_fused(Context *cx, const Location *const *parts, int count, const Attribute *metadata)
{
    const Location **kept = arena_copy(cx->arena, parts, (size_t)count * sizeof(Location *));
    return keep(cx, (Location){LOCATION_FUSED, .parts = kept, .part_count = count, .metadata = metadata});
}

const Location *location_join(Context *cx, const Location *first, const Location *second)
{
    if (!first || !second || first == second)
        return first ? first : second;
    return location_fused(cx, (const Location *[]){first, second}, 2, NULL);
}

typedef struct {
    Arena *arena;
    Frames frames;
    int visits;
} FrameSearch;

static void collect_frames(FrameSearch *search, const Location *loc, const char *function)
{
    if (!loc || ++search->visits > MOST_VISITS)
        return;
    switch (loc->kind) {
    case LOCATION_FILE: PUSH(search->arena, search->frames, {function, loc->name, loc->line, loc->column}); break;
    case LOCATION_NAME: collect_frames(search, loc->inner, loc->name); break;
    case LOCATION_CALL_SITE:
        collect_frames(search, loc->inner, NULL);
        collect_frames(search, loc->caller, NULL);
        break;
    case LOCATION_FUSED:
        for (int i = 0, before = search->frames.count; i < loc->part_count && search->frames.count == before; i++)
            collect_frames(search, loc->parts[i], function);
        break;
    }
}

Frames location_frames(Arena *arena, const Location *loc)
{
    FrameSearch search = {.arena = arena};
    collect_frames(&search, loc, NULL);
    return search.frames;
}

void frame_position_write(Text *text, const Frame *frame)
{
    text_append(text, frame->file);
    if (frame->line)
        text_format(text, ":%d:%d", frame->line, frame->column);
}

void frames_write(Text *text, Frames frames)
{
    for (const Frame *frame = frames.at; frames.count-- > 0; frame++) {
        text_append(text, "  at ");
        if (frame->function)
            text_format(text, "%s (", frame->function);
        frame_position_write(text, frame);
        text_append(text, frame->function ? ")\n" : "\n");
    }
}
