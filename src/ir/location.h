/* Where an op came from. NULL is the unknown location. Call sites nest into a tree of inlined calls. */
#pragma once

#include "ir/context.h"

typedef enum { LOCATION_FILE, LOCATION_NAME, LOCATION_CALL_SITE, LOCATION_FUSED } LocationKind;

struct Location {
    LocationKind kind;
    const char *name; /* the file's, or the name; interned */
    union {
        struct {
            int line, column;
            int end_line, end_column; /* the same as the start unless it is a range */
        };
        struct {
            const Location *inner;  /* what a name names, or a call site's callee */
            const Location *caller; /* of a call site */
        };
        struct {
            const Location **parts;
            int part_count;
            const Attribute *metadata; /* may be NULL */
        };
    };
};

/* `file` and `name` are interned already. */
const Location *location_file(Context *cx, const char *file, int line, int column);
const Location *location_range(Context *cx, const char *file, int line, int column, int end_line, int end_column);
const Location *location_name(Context *cx, const char *name, const Location *inner);
const Location *location_call_site(Context *cx, const Location *callee, const Location *caller);
const Location *location_fused(Context *cx, const Location *const *parts, int count, const Attribute *metadata);
/* For an op that replaces two. */
const Location *location_join(Context *cx, const Location *first, const Location *second);

typedef struct {
    const char *function; /* may be NULL */
    const char *file;
    int line, column;
} Frame;

typedef VECTOR(Frame) Frames;

/* The call stack, innermost first. Of a fused location, that of its first part that has one. */
Frames location_frames(Arena *arena, const Location *loc);
/* "file:line:column"; the file alone for line 0, which is that of all places in a binary file. */
void frame_position_write(Text *text, const Frame *frame);
/* A line "  at function (file:line:column)" for each. */
void frames_write(Text *text, Frames frames);
