/* Non-maximum suppression. Each row of scores is a contest of its own, and all rows advance together. */
#pragma once

#include "pass/array/family.h"

typedef struct {
    Value *boxes;  /* [rows, candidates, 4] */
    Value *scores; /* [rows, candidates] */
    Value *most;   /* boxes to choose in a row, as tensor<i32> */
    /* Scalars. A positive softness lowers the scores of overlapping boxes; it may be NULL. */
    Value *overlap_limit, *score_limit, *softness;
    bool limit_is_hard; /* an overlap that reaches it puts a box out, whatever the softness */
    bool has_overlaps;  /* `boxes` holds those of all pairs instead, as [rows, candidates, candidates] */
} Contest;

/* The chosen boxes and their scores, as [rows, trips]. Places that stay empty have the score -infinity. */
Values choose_boxes(const Call *call, const Contest *contest, int64_t trips);
