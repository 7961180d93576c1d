/* Gives each tensor that needs memory its place in the one arena. */
#include <stdlib.h>

#include "codegen/plan/plan.h"

/* Fitting takes quadratic time, so only this many of the largest are fitted. */
enum { MOST_FITTED = 1024 };

typedef struct Buffer {
    Tensor *tensor;
    int64_t bytes;
    int first, last; /* steps on the timeline */
    int order;
    struct Buffer *next;
} Buffer;

static int compare_sizes(const void *first, const void *second)
{
    const Buffer *a = first, *b = second;
    return a->bytes != b->bytes   ? (a->bytes < b->bytes ? 1 : -1)
           : a->first != b->first ? a->first - b->first
                                  : a->order - b->order;
}

/* Largest first, each in the tightest gap among those that are live with it. */
static int64_t fit_tightly(Arena *arena, Buffer *buffers, int count)
{
    Buffer **placed = NEW_ARRAY(arena, Buffer *, count); /* by offset */
    int64_t total = 0;
    for (int i = 0; i < count; i++) {
        Buffer *buffer = &buffers[i];
        int64_t top = 0, best = -1, best_gap = INT64_MAX;
        for (int j = 0; j < i; j++) {
            const Buffer *other = placed[j];
            if (other->last < buffer->first || buffer->last < other->first)
                continue;
            int64_t gap = other->tensor->offset - top;
            if (gap >= buffer->bytes && gap < best_gap) {
                best = top;
                best_gap = gap;
            }
            top = max64(top, other->tensor->offset + other->bytes);
        }
        buffer->tensor->offset = best >= 0 ? best : top;
        total = max64(total, buffer->tensor->offset + buffer->bytes);

        int at = i;
        for (; at > 0 && placed[at - 1]->tensor->offset > buffer->tensor->offset; at--)
            placed[at] = placed[at - 1];
        placed[at] = buffer;
    }
    return total;
}

/* Above `total`, each taking over the place of the oldest buffer of its size if that is dead. */
static int64_t fit_by_size(Buffer *buffers, int count, int64_t total)
{
    Buffer *oldest = NULL, *newest = NULL;
    for (Buffer *buffer = buffers; buffer < buffers + count; buffer++) {
        if (oldest && oldest->bytes != buffer->bytes)
            oldest = NULL;
        if (oldest && oldest->last < buffer->first) {
            buffer->tensor->offset = oldest->tensor->offset;
            oldest = oldest->next;
        } else {
            buffer->tensor->offset = total;
            total += buffer->bytes;
            /* A long-lived one goes to the back, so that it does not hold up the rest. */
            if (oldest && oldest->next) {
                newest = newest->next = oldest;
                oldest = oldest->next;
                newest->next = NULL;
            }
        }
        *(oldest ? &newest->next : &oldest) = buffer;
        newest = buffer;
    }
    return total;
}

static int64_t isolate(Buffer *buffers, int count)
{
    int64_t total = 0;
    for (Buffer *buffer = buffers; buffer < buffers + count; buffer++) {
        total += round_up(buffer->bytes, ISOLATION_BYTES);
        buffer->tensor->offset = total - buffer->bytes;
        total += ISOLATION_BYTES;
    }
    return total;
}

static int64_t most_live_bytes(Arena *arena, const Buffer *buffers, int count, int steps)
{
    int64_t *changes = NEW_ARRAY(arena, int64_t, steps + 1), live = 0, most = 0;
    for (int i = 0; i < count; i++) {
        changes[buffers[i].first] += buffers[i].bytes;
        changes[buffers[i].last + 1] -= buffers[i].bytes;
    }
    for (int i = 0; i < steps; i++)
        most = max64(most, live += changes[i]);
    return most;
}

typedef VECTOR(Buffer) Buffers;

/* From `start` on. Returns where they end. */
static int64_t place_buffers(const Planner *planner, const Procedure *procedure, int64_t start, Buffers *buffers)
{
    Arena *arena = planner->arena;
    for (int i = 0; i < procedure->tensors.count; i++) {
        Tensor *tensor = procedure->tensors.at[i];
        if (tensor->home == HOME_ARENA && tensor->live.count && !tensor->merged_into)
            PUSH(arena, *buffers,
                 {tensor, round_up(tensor_bytes(tensor), TENSOR_ALIGNMENT), tensor->live.at[0].first / 2,
                  tensor->live.at[tensor->live.count - 1].last / 2, i});
    }
    if (!buffers->count)
        return start;
    qsort(buffers->at, (size_t)buffers->count, sizeof(Buffer), compare_sizes);
    int fitted = (int)min64(buffers->count, MOST_FITTED);
    int64_t size = planner->isolates_buffers ? isolate(buffers->at, buffers->count)
                                             : fit_by_size(buffers->at + fitted, buffers->count - fitted,
                                                           fit_tightly(arena, buffers->at, fitted));
    for (int i = 0; i < buffers->count; i++)
        buffers->at[i].tensor->offset += start;
    return start + size;
}

static double procedure_bytes(const Procedure *procedure)
{
    double bytes = 0;
    for (int i = 0; i < procedure->tensors.count; i++)
        bytes += (double)tensor_bytes(procedure->tensors.at[i]);
    return bytes;
}

Status check_total_bytes(const Planner *planner, const Op *function)
{
    double bytes = procedure_bytes(&planner->preparation);
    for (int i = 0; i < planner->procedures.count; i++)
        bytes += procedure_bytes(planner->procedures.at[i]);
    return bytes > 0x1p50 ? op_error(planner->cx, function, "has values of over 2^50 bytes in all") : STATUS_OK;
}

void plan_buffers(Planner *planner, Steps timeline, Arena *arena, Generated *generated)
{
    generated->preparation_arena_bytes = place_buffers(planner, &planner->preparation, 0, &(Buffers){0});
    for (int i = 0; i < planner->procedures.count; i++) {
        Buffers buffers = {0};
        generated->arena_bytes = place_buffers(planner, planner->procedures.at[i], generated->arena_bytes, &buffers);
        if (buffers.count)
            generated->live_bytes += most_live_bytes(planner->arena, buffers.at, buffers.count, timeline.count);
        for (int j = 0; j < buffers.count; j++) {
            const Buffer *buffer = &buffers.at[j];
            PUSH(arena, generated->buffers,
                 {buffer->tensor->offset, tensor_bytes(buffer->tensor), buffer->tensor->value, buffer->first,
                  buffer->last});
        }
    }
}
