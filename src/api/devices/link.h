/* An instance's place among the devices of its program, and its part in their exchanges. */
#pragma once

#include "ir/op.h"
#include "runtime/task.h"
#include "tensel/devices.h"

typedef struct {
    tensel_network network;
    tensel_transfer *sends, *receives; /* room for one to each device */
    bool has_failed;                   /* in this run, which may be another device's fault */
} Link;

Link link_new(Arena *arena, tensel_network network);

/* These give NULL, or why they failed. `buffers` are the operand and the result of the op, which is an exchange. */
const char *link_exchange(Link *link, const Op *op, int64_t number, const Word *buffers);
/* Meets all the others after a run, so that none is left waiting for a collective that this one has passed by. */
const char *link_finish(Link *link);
