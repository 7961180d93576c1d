#include "pass/quantize/names.h"

#include <string.h>

#include "dialect/ops.h"

/* Locations share their parts, so a walk could take exponential time. */
enum { MOST_VISITS = 256 };

/* The first name that contains `text`. TensorFlow also gives the op's type as a name, with a colon after it. */
static const char *find_name(const Location *loc, const char *text, int *visits)
{
    if (!loc || loc->kind == LOCATION_FILE || ++*visits > MOST_VISITS)
        return NULL;
    if (loc->kind == LOCATION_NAME && *loc->name && loc->name[strlen(loc->name) - 1] != ':' && strstr(loc->name, text))
        return loc->name;
    const char *name = loc->kind == LOCATION_FUSED ? NULL : find_name(loc->inner, text, visits);
    for (int i = 0; !name && loc->kind == LOCATION_FUSED && i < loc->part_count; i++)
        name = find_name(loc->parts[i], text, visits);
    return name || loc->kind != LOCATION_CALL_SITE ? name : find_name(loc->caller, text, visits);
}

const char *op_kind_title(const Op *op)
{
    return op->kind == OP_COMPOSITE ? op_string(op, "name") : op->name;
}

/* TensorFlow adds "@" and the function that the op was traced in. */
const char *op_title(Arena *arena, const Op *op)
{
    const char *name = find_name(op->loc, "", &(int){0});
    return name ? arena_format(arena, "%.*s", (int)strcspn(name + 1, "@") + 1, name) : op_kind_title(op);
}

static const char *frame_text(Arena *arena, const Frame *frame)
{
    Text text = {.arena = arena};
    if (frame->line)
        frame_position_write(&text, frame);
    return text_string(&text);
}

const char *op_position_text(Context *cx, Arena *arena, const Op *op)
{
    Frames frames = location_frames(arena, op_source(cx, op));
    return frames.count ? frame_text(arena, frames.at) : "";
}

bool op_answers_to(Context *cx, Arena *arena, const Op *op, const char *text)
{
    Frames frames = location_frames(arena, op_source(cx, op));
    for (int i = 0; i < frames.count; i++)
        if (strstr(frame_text(arena, &frames.at[i]), text))
            return true;
    return strstr(op_kind_title(op), text) || find_name(op->loc, text, &(int){0});
}

static const Op *signal_op(const Signal *signal)
{
    const Value *value = signal->value;
    return signal->producer ? signal->producer->first : value->op ? value->op : value->block->region->owner;
}

const char *signal_title(Arena *arena, const Signal *signal)
{
    if (signal->name)
        return arena_format(arena, "the input '%s'", signal->name);
    return arena_format(arena, signal->value->op ? "the result of '%s'" : "an argument of '%s'",
                        op_title(arena, signal_op(signal)));
}

const Location *signal_location(Context *cx, const Signal *signal)
{
    return signal->name ? NULL : op_source(cx, signal_op(signal));
}
