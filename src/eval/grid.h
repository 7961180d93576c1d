/* Running a grid of processes, and the messages between them. */
#pragma once

#include "dialect/stablehlo/groups.h"
#include "eval/step.h"

/* Outside a grid, that of one process. */
GridPlace grid_place(const Step *step);

/* Messages of one topic go from a sender to a receiver in order. A topic is a kind of op and a channel. */
typedef struct {
    int kind;
    int64_t channel;
} Topic;

typedef struct {
    const Array *arrays;
    int count;
} Message;

void grid_send(Step *step, Topic topic, int64_t receiver, Message message);
/* If the message has not been sent yet, this fails without a diagnostic, and the process is run again later. */
Status grid_receive(Step *step, Topic topic, int64_t sender, Message *message);
/* Checks that a message fits the step's first `count` results, and makes it those. */
Status grid_give_message(Step *step, Message message, int count);
