/* The body of a training loop, sorted into the four stages that embedding pipelining overlaps. */
#pragma once

#include "pass/tensorflow_device/device.h"

/* Within a step, each needs only those before it. */
typedef enum { STAGE_HOST, STAGE_FORWARD, STAGE_DENSE, STAGE_BACKWARD, STAGE_COUNT } StageKind;

typedef struct {
    OpList ops;
    VECTOR(Value *) outputs; /* the results that a later stage or the next step uses */
} LoopStage;

/* The metadata, the status and every TPUReplicatedInput are in no stage: each function gets copies of its own. */
typedef struct {
    Editor *editor;
    Op *loop, *condition; /* the tf.While, and the function that it names */
    Block *body;
    Op *metadata, *status;
    int replicas;
    LoopStage stages[STAGE_COUNT];
    Map stage_of; /* by op */
} TrainingLoop;

/* Leaves `loop` NULL where the module asks for no pipelining. The host's ops become one call. */
Status find_stages(TrainingLoop *training);

static inline bool is_in_stage(const TrainingLoop *training, const Op *op, StageKind kind)
{
    return op && map_get(&training->stage_of, op) == &training->stages[kind];
}
