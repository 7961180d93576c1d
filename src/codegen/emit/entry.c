/* The entry function: control flow, tiny tensors and small kernels in line, and calls to everything else. */
#include "codegen/emit/emit.h"

/* A kernel that costs less is not worth a call. */
enum { MOST_INLINED_CYCLES = 600 };
/* A kernel that costs more is run in rounds of this length, so that it can be cancelled. */
enum { ROUND_CYCLES = 1 << 28 };
enum { PARAMETER_INPUTS, PARAMETER_OUTPUTS, PARAMETER_ARENA, PARAMETER_HOST };
enum { TASK_CAPTURES, TASK_BEGIN, TASK_END, TASK_SCRATCH };

typedef VECTOR(Ref) Refs;

typedef struct {
    Emitter emitter;
    Arena *arena;
    CodegenOptions options;
    Generated *generated;
    Set outlined;
    Ref capture_areas[32]; /* by the logarithm of their size */
} Entry;

static Ref load_word(LoopBuilder *builder, Ref base, int64_t offset)
{
    return loop_load(builder, loop_type(LANE_I64, 1), (Address){base, .offset = offset, .invariant = true});
}

static Ref host_field(LoopBuilder *builder, size_t offset)
{
    return load_word(builder, loop_parameter(builder, PARAMETER_HOST), (int64_t)offset);
}

/* Puts scalars on the stack, as they are now. */
static Ref spill(LoopBuilder *builder, Tensor *tensor)
{
    const Type *type = tensor->element;
    if (!tensor->stack_copy)
        tensor->stack_copy = loop_stack(builder, tensor_bytes(tensor));
    for (int64_t i = 0; i < tensor->count; i++)
        loop_store(
            builder,
            (Address){tensor->stack_copy, .offset = i * type_element_bytes(type), .storage = element_storage(type)},
            element_to_stored(builder, type, tensor->scalars[i]));
    return tensor->stack_copy;
}

static Ref address_of(LoopBuilder *builder, Tensor *tensor)
{
    tensor = tensor_memory(tensor);
    switch (tensor->count ? tensor->home : HOME_ARENA) {
    case HOME_INPUT:
        return load_word(builder, loop_parameter(builder, PARAMETER_INPUTS), tensor->position * (int64_t)sizeof(Word));
    case HOME_OUTPUT:
        return load_word(builder, loop_parameter(builder, PARAMETER_OUTPUTS), tensor->position * (int64_t)sizeof(Word));
    case HOME_CONSTANT: return loop_data(builder, (Bytes){tensor->data, (size_t)tensor_bytes(tensor)});
    case HOME_REGISTERS: return spill(builder, tensor);
    default: return loop_binary_bits(builder, LOOP_ADD, loop_parameter(builder, PARAMETER_ARENA), tensor->offset);
    }
}

static void push_addresses(Entry *entry, Refs *words, Tensors tensors)
{
    for (int i = 0; i < tensors.count; i++)
        PUSH(entry->arena, *words, address_of(entry->emitter.builder, tensors.at[i]));
}

static Ref store_words(LoopBuilder *builder, Ref area, Refs words)
{
    for (int i = 0; i < words.count; i++)
        loop_store(builder, (Address){area, .offset = i * (int64_t)sizeof(Word)}, words.at[i]);
    return area;
}

static Ref store_captures(Entry *entry, Refs words)
{
    int size_class = 32 - __builtin_clz((unsigned)words.count | 15);
    if (!entry->capture_areas[size_class])
        entry->capture_areas[size_class] = loop_stack(entry->emitter.builder, (int64_t)sizeof(Word) << size_class);
    return store_words(entry->emitter.builder, entry->capture_areas[size_class], words);
}

static void return_if_cancelled(LoopBuilder *builder, const Step *step, Ref cancelled)
{
    loop_begin_if(builder, loop_binary_bits(builder, LOOP_NOT_EQUAL, cancelled, 0), true);
    loop_return(builder, loop_i64(builder, -1 - step->number));
    loop_end(builder);
}

static void call_in_rounds(LoopBuilder *builder, const Step *step, int function, Ref captures, int64_t items,
                           double cycles)
{
    Ref arguments[] = {host_field(builder, offsetof(Host, pool)),
                       loop_function_address(builder, function),
                       captures,
                       loop_i64(builder, items),
                       loop_i64(builder, (int64_t)((double)items * ROUND_CYCLES / cycles)),
                       host_field(builder, offsetof(Host, cancelled))};
    int runner = loop_add_external(loop_module(builder), "pool_run_in_rounds", (void (*)(void))pool_run_in_rounds);
    return_if_cancelled(builder, step, loop_call(builder, runner, arguments, COUNT_OF(arguments)));
}

static void call_task(Entry *entry, const Step *step, int function, Refs words, int64_t items, double cycles)
{
    LoopBuilder *builder = entry->emitter.builder;
    Ref captures = store_captures(entry, words);
    entry->generated->kernels.at[step->number].function = function;
    if (cycles > ROUND_CYCLES && !entry->options.standalone) {
        call_in_rounds(builder, step, function, captures, items, cycles);
    } else if (items > 1 && is_worth_threads(cycles) && !entry->options.standalone) {
        Ref arguments[] = {host_field(builder, offsetof(Host, pool)), loop_function_address(builder, function),
                           captures, loop_i64(builder, items)};
        loop_call(builder, loop_add_external(loop_module(builder), "pool_run", (void (*)(void))pool_run), arguments,
                  COUNT_OF(arguments));
    } else if (items > 0) {
        Ref scratch = entry->options.standalone ? loop_parameter(builder, PARAMETER_HOST)
                                                : host_field(builder, offsetof(Host, scratch));
        Ref arguments[] = {captures, loop_i64(builder, 0), loop_i64(builder, items), scratch};
        loop_call(builder, function, arguments, COUNT_OF(arguments));
    }
}

/* Starts a function whose first parameter points at the addresses of `captured`. */
static Emitter begin_outlined(Entry *entry, const char *name, Tensors captured)
{
    Emitter emitter = {.builder = loop_begin_function(&entry->generated->module, name), .terms = entry->emitter.terms};
    for (int i = 0; i < captured.count; i++)
        captured.at[i]->base =
            load_word(emitter.builder, loop_parameter(emitter.builder, TASK_CAPTURES), i * (int64_t)sizeof(Word));
    return emitter;
}

/* Kernels */

static bool reads_from_memory(const Step *step, const Tensor *tensor)
{
    for (int i = 0; i < step->kernels.count; i++) {
        for (int j = 0; j < step->kernels.at[i]->terms.count; j++) {
            const Term *load = step->kernels.at[i]->terms.at[j];
            if (load->tensor != tensor)
                continue;
            const Term *address = load_address(load);
            if (load->type != tensor->element ||
                (step->kind == STEP_SCALARS ? address->depends_on_data : address->count > 0))
                return true;
        }
    }
    return false;
}

static void emit_loops(Emitter *emitter, const Step *step, Ref begin, Ref end, Ref scratch)
{
    (step->kind == STEP_MATMUL ? emit_matmul : emit_nests)(emitter, step, begin, end, scratch);
}

static void emit_in_line(Entry *entry, const Step *step, Tensors tensors)
{
    Emitter *emitter = &entry->emitter;
    for (int i = 0; i < tensors.count; i++) {
        Tensor *tensor = tensors.at[i];
        if (tensor->home == HOME_REGISTERS && !tensor->scalars)
            tensor->scalars = NEW_ARRAY(entry->arena, Ref, tensor->count);
        tensor->base = tensor->home != HOME_REGISTERS || reads_from_memory(step, tensor)
                           ? address_of(emitter->builder, tensor)
                           : 0;
    }
    if (step->kind == STEP_SCALARS)
        emit_scalars(emitter, step->kernels.at[0]);
    else
        emit_loops(emitter, step, 0, 0, 0);
}

typedef struct {
    Bytes signature;
    int function;
} Outlined;

static int outlined_kernels(Entry *entry, const Step *step, Tensors captured)
{
    Bytes signature = step_signature(entry->emitter.terms, step, captured);
    uint64_t hash = hash_bytes(0, signature.at, signature.size);
    Outlined *known = set_find(&entry->outlined, hash, same_bytes, &signature);
    if (!known) {
        Emitter emitter = begin_outlined(entry, step->kernels.at[0]->name, captured);
        emit_loops(&emitter, step, loop_parameter(emitter.builder, TASK_BEGIN),
                   loop_parameter(emitter.builder, TASK_END), loop_parameter(emitter.builder, TASK_SCRATCH));
        known = arena_copy(entry->arena, &(Outlined){signature, loop_end_function(emitter.builder)}, sizeof *known);
        set_add(entry->arena, &entry->outlined, hash, known);
    }
    return known->function;
}

static void emit_kernels(Entry *entry, const Step *step)
{
    Tensors tensors = step_tensors(entry->arena, step);
    double cycles = step_cycles(step);
    if (step->kind == STEP_SCALARS || (cycles <= MOST_INLINED_CYCLES && !step->scratch_bytes)) {
        emit_in_line(entry, step, tensors);
        return;
    }
    int function = outlined_kernels(entry, step, tensors);
    Refs words = {0};
    push_addresses(entry, &words, tensors);
    call_task(entry, step, function, words, step->kind == STEP_MATMUL ? matmul_items(step) : nest_items(step), cycles);
}

/* Calls */

static int emit_comparator(Entry *entry, const Kernel *kernel)
{
    Emitter emitter = begin_outlined(entry, kernel->name, kernel->reads);
    emitter_begin_kernel(&emitter, kernel);
    for (int i = 0; i < kernel->parallel.count; i++)
        emitter.axes[kernel->parallel.at[i]->number].base = loop_parameter(emitter.builder, 1 + i);
    terms_begin_walk(emitter.terms);
    loop_return(emitter.builder, loop_select(emitter.builder, emit_term(&emitter, kernel->stores.at[0].value),
                                             loop_i64(emitter.builder, 1), loop_i64(emitter.builder, 0)));
    return loop_end_function(emitter.builder);
}

static void emit_routine(Entry *entry, const Step *step)
{
    LoopBuilder *builder = entry->emitter.builder;
    const Routine *routine = &step->routine;
    Refs operands = {0}, words = {0};
    push_addresses(entry, step->op->kind == OP_SORT ? &operands : &words, step->operands);
    push_addresses(entry, &words, step->results);
    for (int i = 0; i < routine->parameters.count; i++)
        PUSH(entry->arena, words, loop_i64(builder, routine->parameters.at[i]));
    if (step->comparator) {
        PUSH(entry->arena, words, loop_function_address(builder, emit_comparator(entry, step->comparator)));
        PUSH(entry->arena, words,
             store_words(builder, loop_stack(builder, (operands.count + 1) * (int64_t)sizeof(Word)), operands));
    } else if (operands.count) {
        PUSH(entry->arena, words, operands.at[0]);
    }
    int function = loop_add_external(loop_module(builder), routine->name, (void (*)(void))routine->task);
    call_task(entry, step, function, words, routine->items, routine->operations / 2);
}

static int64_t host_evaluate(Host *host, int64_t number, const Word *buffers)
{
    return host->evaluate(host, number, buffers);
}

static void host_enter_kernel(Host *host, int64_t kernel)
{
    host->enter_kernel(host, kernel);
}

/* The addresses of its operands, and then of its results. */
static Ref store_buffers(Entry *entry, const Step *step)
{
    Refs words = {0};
    push_addresses(entry, &words, step->operands);
    push_addresses(entry, &words, step->results);
    return store_captures(entry, words);
}

static void return_on_failure(LoopBuilder *builder, Ref status)
{
    loop_begin_if(builder, loop_binary_bits(builder, LOOP_NOT_EQUAL, status, 0), true);
    loop_return(builder, status);
    loop_end(builder);
}

static Ref call_evaluator(Entry *entry, const Step *step, int number)
{
    LoopBuilder *builder = entry->emitter.builder;
    Ref arguments[] = {loop_parameter(builder, PARAMETER_HOST), loop_i64(builder, number), store_buffers(entry, step)};
    int function = loop_add_external(loop_module(builder), "host_evaluate", (void (*)(void))host_evaluate);
    return loop_call(builder, function, arguments, COUNT_OF(arguments));
}

static void emit_host_op(Entry *entry, const Step *step)
{
    LoopBuilder *builder = entry->emitter.builder;
    Generated *generated = entry->generated;
    int number = generated->host_ops.count;
    PUSH(generated->module.arena, generated->host_ops, step->op);
    generated->evaluator_ops += step->op->results.count > 0;

    if (step->selector)
        loop_begin_if(builder, loop_not(builder, step->selector->scalars[0]), true);
    return_on_failure(builder,
                      entry->options.standalone ? loop_i64(builder, number + 1) : call_evaluator(entry, step, number));
    if (step->selector)
        loop_end(builder);
}

static void emit_call(Entry *entry, const Step *step)
{
    LoopBuilder *builder = entry->emitter.builder;
    Ref inputs = store_buffers(entry, step);
    Ref arguments[] = {inputs,
                       loop_binary_bits(builder, LOOP_ADD, inputs, step->operands.count * (int64_t)sizeof(Word)),
                       loop_parameter(builder, PARAMETER_ARENA), loop_parameter(builder, PARAMETER_HOST)};
    return_on_failure(builder, loop_call(builder, step->callee->function, arguments, COUNT_OF(arguments)));
}

static void tell_profiler(Entry *entry, int64_t kernel)
{
    LoopBuilder *builder = entry->emitter.builder;
    if (!entry->options.profile)
        return;
    int function = loop_add_external(loop_module(builder), "host_enter_kernel", (void (*)(void))host_enter_kernel);
    loop_call(builder, function, (Ref[]){loop_parameter(builder, PARAMETER_HOST), loop_i64(builder, kernel)}, 2);
}

/* Control flow */

static void emit_steps(Entry *entry, Steps steps);

/* Makes phis of the step's results that are in registers, starting from `initial`, in the scope that was
 * just opened. */
static void carry_results(Entry *entry, const Step *step, Tensors initial)
{
    for (int i = 0; i < step->results.count; i++) {
        Tensor *result = step->results.at[i];
        if (result->home != HOME_REGISTERS)
            continue;
        Ref *phis = NEW_ARRAY(entry->arena, Ref, result->count);
        for (int64_t j = 0; j < result->count; j++) {
            const Ref *scalars = initial.at[i]->scalars;
            phis[j] = loop_carry(entry->emitter.builder,
                                 scalars ? scalars[j] : element_constant(entry->emitter.builder, result->element, 0));
        }
        result->scalars = phis;
    }
}

/* Emits the arm, closes the scope, and leaves the results as they are after it. */
static void finish_arm(Entry *entry, const Step *step, const Arm *arm)
{
    LoopBuilder *builder = entry->emitter.builder;
    emit_steps(entry, arm->steps);
    for (int i = 0; i < arm->yields.count; i++)
        for (int64_t j = 0; arm->yields.at[i] && j < arm->yields.at[i]->count; j++)
            loop_yield(builder, step->results.at[i]->scalars[j], arm->yields.at[i]->scalars[j]);
    loop_end(builder);
    for (int i = 0; i < arm->yields.count; i++)
        for (int64_t j = 0; arm->yields.at[i] && j < arm->yields.at[i]->count; j++)
            step->results.at[i]->scalars[j] = loop_result(builder, step->results.at[i]->scalars[j]);
}

static void emit_while(Entry *entry, const Step *step)
{
    LoopBuilder *builder = entry->emitter.builder;
    loop_begin_loop(builder);
    carry_results(entry, step, step->operands);
    emit_steps(entry, step->arms[0].steps);
    loop_exit_unless(builder, step->selector->scalars[0]);
    if (!entry->options.standalone)
        return_if_cancelled(
            builder, step,
            loop_load(builder, loop_type(LANE_I32, 1), (Address){host_field(builder, offsetof(Host, cancelled))}));
    finish_arm(entry, step, &step->arms[1]);
}

/* An `if` takes its first arm when true; a `case` takes its last for any index that is out of range. */
static void emit_branch(Entry *entry, const Step *step)
{
    LoopBuilder *builder = entry->emitter.builder;
    Ref selector = step->selector->scalars[0];
    for (int i = 0; i < step->arm_count; i++) {
        Ref taken = step->op->kind == OP_IF ? (i ? loop_not(builder, selector) : selector)
                    : i + 1 < step->arm_count
                        ? loop_binary_bits(builder, LOOP_EQUAL, selector, i)
                        : loop_not(builder, loop_binary_bits(builder, LOOP_LESS_UNSIGNED, selector, i));
        loop_begin_if(builder, taken, false);
        carry_results(entry, step, step->results);
        finish_arm(entry, step, &step->arms[i]);
    }
}

static void emit_steps(Entry *entry, Steps steps)
{
    for (int i = 0; i < steps.count; i++) {
        const Step *step = steps.at[i];
        if (step_is_idle(step))
            continue;
        entry->generated->scratch_bytes = max64(entry->generated->scratch_bytes, step->scratch_bytes);
        loop_fence(entry->emitter.builder);
        loop_mark(entry->emitter.builder, step->number);
        bool timed = !step->arms && !step->callee && step->kind != STEP_SCALARS;
        if (timed)
            tell_profiler(entry, step->number);
        switch (step->kind) {
        case STEP_ROUTINE: emit_routine(entry, step); break;
        case STEP_HOST: emit_host_op(entry, step); break;
        case STEP_CALL: emit_call(entry, step); break;
        case STEP_WHILE: emit_while(entry, step); break;
        case STEP_BRANCH: emit_branch(entry, step); break;
        default: emit_kernels(entry, step); break;
        }
        if (timed)
            tell_profiler(entry, -1);
    }
}

int emit_entry(Planner *planner, Steps steps, CodegenOptions options, Generated *generated)
{
    LoopBuilder *builder = loop_begin_function(&generated->module, "entry");
    Entry entry = {
        {.builder = builder, .terms = &planner->terms, .is_entry = true}, planner->arena, options, generated};
    emit_steps(&entry, steps);
    return loop_end_function(builder);
}
