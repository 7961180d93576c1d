/* raise_target_subgraphs: sorts a block's ops into runs on one device, each using only earlier ones, and outlines them.
 */
#include <string.h>

#include "pass/general/match.h"
#include "pass/general/outline.h"
#include "pass/partition/partition.h"
#include "pass/pass.h"

/* Interned names. */
typedef struct {
    const char *device, *inference_type;
} Target;

typedef struct {
    Target target;
    OpList ops;
    OpList before; /* ops without a target that it is the first to need */
} Run;

/* Where an op goes. One without a target follows the runs up to `run`, which may be -1, and precedes run `needed_by`.
 */
typedef struct {
    int run, needed_by;
    bool is_raised;
    OpList needs; /* the ops of its block that must come first */
} Place;

typedef struct {
    Editor *editor;
    bool skips_cpu, ignores_inference_type;
    int function_count;
} Raiser;

typedef struct {
    Raiser *raiser;
    Block *block;
    VECTOR(Run) runs;
    Map places;
} Schedule;

static const char *string_attribute(const Raiser *raiser, const Op *op, const char *name)
{
    return intern(raiser->editor->cx, attribute_field_string(op->attributes, name));
}

static Target target_of(const Raiser *raiser, const Op *op)
{
    return (Target){string_attribute(raiser, op, ASSIGNED_DEVICE),
                    raiser->ignores_inference_type ? NULL : string_attribute(raiser, op, INFERENCE_TYPE)};
}

static bool same_target(Target a, Target b)
{
    return a.device == b.device && a.inference_type == b.inference_type;
}

static bool is_cpu(Target target)
{
    return strcmp(target.device, DEVICE_NAMES[DEVICE_CPU]) == 0;
}

/* An op stays in a loop or a function that has its target already, and so does the call of such a function. */
static bool should_raise(const Raiser *raiser, const Op *op)
{
    Target target = target_of(raiser, op);
    return *target.device && op->next && !(raiser->skips_cpu && is_cpu(target)) &&
           !op_attribute(op, "tac.interface_name") && !same_target(target, target_of(raiser, op_parent(op)));
}

/* Its operands, and what its regions use. */
static Values used_values(const Editor *editor, const Op *op)
{
    Builder builder = {editor->cx, editor->scratch};
    return values_join(&builder, op->operands, op_captures(editor->scratch, op));
}

/* Joins the first run of its target that it can. */
static void place_op(Schedule *schedule, Op *op, Op *last_effect)
{
    Arena *scratch = schedule->raiser->editor->scratch;
    Place *place = NEW(scratch, Place);
    *place = (Place){-1, INT32_MAX, should_raise(schedule->raiser, op)};
    Values used = used_values(schedule->raiser->editor, op);
    for (int i = 0; i < used.count; i++)
        if (used.at[i]->op && map_get(&schedule->places, used.at[i]->op))
            PUSH(scratch, place->needs, used.at[i]->op);
    if (last_effect)
        PUSH(scratch, place->needs, last_effect);
    for (int i = 0; i < place->needs.count; i++) {
        const Place *needed = map_get(&schedule->places, place->needs.at[i]);
        place->run = (int)max64(place->run, needed->run + (place->is_raised && !needed->is_raised));
    }
    map_put(scratch, &schedule->places, op, place);
    if (!place->is_raised)
        return;
    Target target = target_of(schedule->raiser, op);
    place->run = (int)max64(place->run, 0);
    while (place->run < schedule->runs.count && !same_target(schedule->runs.at[place->run].target, target))
        place->run++;
    if (place->run == schedule->runs.count)
        PUSH(scratch, schedule->runs, {target});
    place->needed_by = place->run;
    PUSH(scratch, schedule->runs.at[place->run].ops, op);
}

/* The ops before the first run stay there. Of the others, those that no run needs are left at the end. */
static void reorder_block(Schedule *schedule)
{
    Block *block = schedule->block;
    FOR_EACH_OP_REVERSED (op, block) {
        const Place *place = map_get(&schedule->places, op);
        for (int i = 0; i < place->needs.count; i++) {
            Place *needed = map_get(&schedule->places, place->needs.at[i]);
            needed->needed_by = (int)min64(needed->needed_by, place->needed_by);
        }
    }
    Op *rest = NULL;
    for (Op *op = schedule->runs.at[0].ops.at[0]; op; op = op->next) {
        const Place *place = map_get(&schedule->places, op);
        if (!place->is_raised && place->needed_by < schedule->runs.count)
            PUSH(schedule->raiser->editor->scratch, schedule->runs.at[place->needed_by].before, op);
        else if (!place->is_raised && !rest)
            rest = op;
    }
    FOR_EACH_IN (run, schedule->runs)
        for (int i = 0; i < run->before.count + run->ops.count; i++)
            op_insert(i < run->before.count ? run->before.at[i] : run->ops.at[i - run->before.count], block, rest);
}

/* Constants too are passed, so that they stay where other runs can share them. */
static Values run_arguments(const Editor *editor, const Run *run)
{
    VECTOR(Value *) arguments = {0};
    Map seen = {0};
    for (int i = 0; i < run->ops.count; i++) {
        Values used = used_values(editor, run->ops.at[i]);
        for (int k = 0; k < used.count; k++) {
            if (!map_get(&seen, used.at[k]) && !(used.at[k]->op && map_get(&seen, used.at[k]->op)))
                PUSH(editor->scratch, arguments, used.at[k]);
            map_put(editor->scratch, &seen, used.at[k], &seen);
        }
        map_put(editor->scratch, &seen, run->ops.at[i], &seen);
    }
    return (Values){arguments.at, arguments.count};
}

static void outline_run(Raiser *raiser, const Run *run)
{
    static const char *const INHERITED[] = {ASSIGNED_DEVICE, INFERENCE_TYPE, "tac.delegate_compiler_version"};
    Editor *editor = raiser->editor;
    const Op *first = run->ops.at[0];
    const char *interface = arena_format(editor->scratch, "func_%d", raiser->function_count++);
    const char *name = arena_format(editor->scratch, "%s_%s_%s", interface, run->target.device,
                                    string_attribute(raiser, first, INFERENCE_TYPE));
    Op *call = outline_ops(editor, run->ops, name, run_arguments(editor, run), NO_VALUES);
    Op *function = op_parent(first);
    for (int i = 0; i < COUNT_OF(INHERITED); i++)
        op_set_attribute(editor->cx, function, INHERITED[i], op_attribute(first, INHERITED[i]));
    op_set_attribute(editor->cx, call, ASSIGNED_DEVICE, op_attribute(first, ASSIGNED_DEVICE));
    op_set_attribute(editor->cx, call, INFERENCE_TYPE, op_attribute(first, INFERENCE_TYPE));
    op_set_attribute(editor->cx, function, "tac.interface_name", attribute_string(editor->cx, interface));
    op_set_attribute(editor->cx, call, "tac.interface_name", attribute_string(editor->cx, interface));
}

static void raise_in_block(Raiser *raiser, Block *block)
{
    Schedule schedule = {raiser, block};
    OpList with_regions = {0};
    Op *last_effect = NULL;
    FOR_EACH_OP (op, block) {
        bool has_effects = op_has_effects(op);
        place_op(&schedule, op, has_effects ? last_effect : NULL);
        last_effect = has_effects ? op : last_effect;
        if (op->region_count)
            PUSH(raiser->editor->scratch, with_regions, op);
    }
    if (schedule.runs.count)
        reorder_block(&schedule);
    /* Accelerators get the lowest numbers. */
    for (int on_cpu = 0; on_cpu < 2; on_cpu++)
        for (int i = 0; i < schedule.runs.count; i++)
            if (is_cpu(schedule.runs.at[i].target) == on_cpu)
                outline_run(raiser, &schedule.runs.at[i]);
    for (int i = 0; i < with_regions.count; i++)
        for (int region = 0; region < with_regions.at[i]->region_count; region++)
            FOR_EACH_BLOCK (inner, &with_regions.at[i]->regions[region])
                raise_in_block(raiser, inner);
}

static Status raise_in_module(Editor *editor)
{
    Raiser raiser = {editor, pass_flag(editor->options, "skip-raise-cpu-ops", false),
                     pass_flag(editor->options, "ignore-inference-type", false)};
    OpList functions = ops_matching(editor->scratch, editor->module, has_plain_body);
    for (int i = 0; i < functions.count; i++)
        if (op_parent(functions.at[i]) == editor->module)
            raise_in_block(&raiser, op_body(functions.at[i], 0));
    return STATUS_OK;
}

Status raise_target_subgraphs(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, raise_in_module);
}
