/* Finds when each tensor is live, and lets tensors share memory so that copies vanish and updates happen in place.
 *
 * A step at time t finishes reading at 2t, and starts writing at 2t + 1. That is so of a copy, and of a load from the
 * very address that is stored to; any other read lasts until 2t + 1. */
#include <stdlib.h>

#include "codegen/plan/plan.h"

typedef struct Loop {
    struct Loop *outer;
    int start;
    Tensors outsiders; /* made before it and read in it, so live through all of it */
} Loop;

/* Two tensors that would best be one. */
typedef struct {
    Tensor *from, *to;
    int priority, order;
} Wish;

typedef struct {
    Arena *arena;
    Steps timeline;
    int now; /* 2t */
    Loop *loop;
    int depth;
    VECTOR(Wish) wishes;
} Liveness;

static bool is_planned(const Tensor *tensor)
{
    return tensor && tensor->count && (tensor->home == HOME_ARENA || tensor->home == HOME_OUTPUT);
}

static void note_write(Liveness *liveness, Tensor *tensor)
{
    if (is_planned(tensor))
        PUSH(liveness->arena, tensor->live, {liveness->now + 1, liveness->now + 1});
}

static void note_read(Liveness *liveness, Tensor *tensor, int time)
{
    if (!is_planned(tensor))
        return;
    if (!tensor->live.count)
        note_write(liveness, tensor);
    Interval *latest = &tensor->live.at[tensor->live.count - 1];
    Loop *outermost = NULL;
    for (Loop *loop = liveness->loop; loop && loop->start > latest->first; loop = loop->outer)
        outermost = loop;
    if (outermost && latest->last <= outermost->start)
        PUSH(liveness->arena, outermost->outsiders, tensor);
    latest->last = (int)max64(latest->last, time);
}

static void note_reads(Liveness *liveness, Tensors tensors)
{
    for (int i = 0; i < tensors.count; i++)
        note_read(liveness, tensors.at[i], liveness->now + 1);
}

static void advance(Liveness *liveness, Step *step)
{
    liveness->now = 2 * liveness->timeline.count;
    PUSH(liveness->arena, liveness->timeline, step);
}

static bool is_read_where_written(const Kernel *kernel, const Tensor *tensor)
{
    const Store *store = &kernel->stores.at[0];
    if (kernel->updates || kernel->stores.count > 1 || tensor->count != store->tensor->count ||
        tensor_bytes(tensor) != tensor_bytes(store->tensor))
        return false;
    for (int i = 0; i < kernel->terms.count; i++) {
        const Term *load = kernel->terms.at[i];
        if (load->tensor == tensor && (load_address(load) != store->address ||
                                       type_element_bytes(load->type) != type_element_bytes(tensor->element)))
            return false;
    }
    return true;
}

static void visit_kernel(Liveness *liveness, const Step *step, const Kernel *kernel)
{
    Tensor *result = kernel->stores.at[0].tensor;
    for (int i = 0; i < kernel->reads.count; i++) {
        Tensor *operand = kernel->reads.at[i];
        bool in_place = step->kernels.count == 1 && is_read_where_written(kernel, operand);
        note_read(liveness, operand, liveness->now + !in_place);
        if (in_place && is_planned(operand) && is_planned(result))
            PUSH(liveness->arena, liveness->wishes,
                 {operand, result, step->kind == STEP_COPY ? 1 + liveness->depth : 0, liveness->wishes.count});
    }
    for (int i = 0; i < kernel->stores.count; i++) {
        if (kernel->updates || (i > 0 && kernel->stores.at[i].tensor == result))
            note_read(liveness, kernel->stores.at[i].tensor, liveness->now + 1);
        else
            note_write(liveness, kernel->stores.at[i].tensor);
    }
}

static void visit_steps(Liveness *liveness, Steps steps);

static void visit_arms(Liveness *liveness, Step *step)
{
    for (int i = 0; i < step->arm_count; i++) {
        visit_steps(liveness, step->arms[i].steps);
        advance(liveness, step);
        note_reads(liveness, step->results);
    }
}

/* What a loop carries is dead from its last use in the body until the body hands it on. */
static void visit_while(Liveness *liveness, Step *step)
{
    for (int i = 0; i < step->results.count; i++) {
        note_read(liveness, step->results.at[i], liveness->now);
        note_write(liveness, step->results.at[i]);
    }
    Loop loop = {.outer = liveness->loop, .start = liveness->now + 1};
    liveness->loop = &loop;
    liveness->depth++;
    visit_arms(liveness, step);
    liveness->depth--;
    liveness->loop = loop.outer;
    note_reads(liveness, loop.outsiders);
}

static void visit_steps(Liveness *liveness, Steps steps)
{
    for (int i = 0; i < steps.count; i++) {
        Step *step = steps.at[i];
        step->number = liveness->timeline.count;
        advance(liveness, step);
        if (step->kind == STEP_NEST || step->kind == STEP_COPY)
            plan_slabs(step);
        for (int j = 0; j < step->kernels.count; j++)
            visit_kernel(liveness, step, step->kernels.at[j]);
        if (step->matmul.packing)
            note_reads(liveness, step->matmul.packing->reads);
        note_reads(liveness, step->operands);
        if (step->kind == STEP_WHILE)
            visit_while(liveness, step);
        else if (step->kind == STEP_BRANCH)
            visit_arms(liveness, step);
        else
            for (int j = 0; j < step->results.count; j++)
                note_write(liveness, step->results.at[j]);
    }
}

static bool interfere(const Tensor *a, const Tensor *b)
{
    for (int i = 0, j = 0; i < a->live.count && j < b->live.count;) {
        if (a->live.at[i].last < b->live.at[j].first)
            i++;
        else if (b->live.at[j].last < a->live.at[i].first)
            j++;
        else
            return true;
    }
    return false;
}

static void merge(Arena *arena, Tensor *kept, Tensor *merged)
{
    __typeof__(kept->live) live = {0};
    for (int i = 0, j = 0; i < kept->live.count || j < merged->live.count;) {
        bool from_kept =
            j == merged->live.count || (i < kept->live.count && kept->live.at[i].first < merged->live.at[j].first);
        Interval next = from_kept ? kept->live.at[i++] : merged->live.at[j++];
        if (live.count && live.at[live.count - 1].last + 1 >= next.first)
            live.at[live.count - 1].last = next.last;
        else
            PUSH(arena, live, next);
    }
    kept->live = live;
    merged->merged_into = kept;
}

static int compare_wishes(const void *first, const void *second)
{
    const Wish *a = first, *b = second;
    return a->priority != b->priority ? b->priority - a->priority : a->order - b->order;
}

Steps plan_sharing(Planner *planner)
{
    Liveness liveness = {.arena = planner->arena};
    visit_steps(&liveness, planner->preparation.steps);
    for (int i = 0; i < planner->procedures.count; i++) {
        const Procedure *procedure = planner->procedures.at[i];
        visit_steps(&liveness, procedure->steps);
        for (int j = 0; j < procedure->tensors.count; j++)
            if (procedure->tensors.at[j]->home == HOME_OUTPUT)
                note_read(&liveness, procedure->tensors.at[j], liveness.now + 1);
    }

    if (liveness.wishes.count)
        qsort(liveness.wishes.at, (size_t)liveness.wishes.count, sizeof(Wish), compare_wishes);
    for (int i = 0; i < liveness.wishes.count; i++) {
        Tensor *from = tensor_memory(liveness.wishes.at[i].from), *to = tensor_memory(liveness.wishes.at[i].to);
        if (from == to || (from->home == HOME_OUTPUT && to->home == HOME_OUTPUT) || interfere(from, to))
            continue;
        if (to->home == HOME_OUTPUT)
            merge(planner->arena, to, from);
        else
            merge(planner->arena, from, to);
    }
    return liveness.timeline;
}
