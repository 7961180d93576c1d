/* Custom calls that the program around the library implements. */
#pragma once

#include "eval/eval.h"
#include "runtime/task.h"

/* A list, whose entries never change. */
struct CustomCalls {
    const char *target;
    /* `buffers` are those of the op's operands and then of its results, whose types are static. */
    Status (*run)(Context *cx, Arena *scratch, const Op *op, const Word *buffers);
    const CustomCalls *next;
};

/* The entry of the context's list that serves the op. NULL if there is none, or if the evaluator knows the op. */
const CustomCalls *registered_call(const Context *cx, const Op *op);
