/* Running passes over a file and printing the result. */
#include "tensel/optimize.h"

#include <string.h>

#include "api/load.h"
#include "api/optimize/expectation.h"
#include "api/owner.h"
#include "pass/pass.h"
#include "support/lines.h"

static const char SEPARATOR[] = "// -----";

int tensel_pass_count(void)
{
    return pass_count();
}

tensel_pass tensel_pass_at(int index)
{
    return index >= 0 && index < pass_count() ? (tensel_pass){pass_at(index)->name, pass_at(index)->summary}
                                              : (tensel_pass){0};
}

typedef struct {
    const char *path;
    const char *folder; /* if the path is a SavedModel's */
    tensel_optimize_options options;
    tensel_sink output;
    Context *cx;
    PassList passes;
} Job;

static Status add_passes(Context *cx, Arena *arena, const char *text, PassList *passes)
{
    size_t name_size = strcspn(text, "=({,");
    if (text[name_size] != '=')
        return parse_pass_pipeline(cx, arena, text, passes);
    const Pass *pass = pass_named(arena_format(arena, "%.*s", (int)name_size, text));
    if (!pass)
        return error_at(cx, NULL, "there is no pass named '%.*s'", (int)name_size, text);
    PUSH(arena, *passes, {pass, text + name_size + 1});
    return STATUS_OK;
}

static void print_module(const Job *job, const Op *module, const char *after_pass, tensel_sink sink)
{
    Text text = {.arena = arena_new(job->cx->heap)};
    if (after_pass)
        text_format(&text, "// -----// IR Dump After %s //----- //\n", after_pass);
    mlir_print(job->cx, module, &(PrintOptions){job->options.print_generic, job->options.print_locations}, &text);
    sink_write(sink, &text);
    arena_free(text.arena);
}

static void print_after_pass(void *user, const PassStep *step, const Op *module)
{
    const Job *job = user;
    print_module(job, module, step->pass->name, job->options.log);
}

static Status transform(Job *job, Bytes part, const ParseOptions *parse)
{
    Op *module;
    TRY(load_module(job->cx, &(ModelSource){part, job->folder}, parse, &module));
    PassHooks hooks = {true, job->options.print_after_each_pass ? print_after_pass : NULL, job};
    TRY(run_passes(job->cx, module, job->passes, &hooks));
    print_module(job, module, NULL, job->output);
    return STATUS_OK;
}

static Status process_part(Job *job, Arena *scratch, Bytes part, int first_line)
{
    ParseOptions parse = {path_for_messages(job->path), first_line, job->options.allow_unregistered_dialects};
    int earlier = job->cx->diagnostics.count;
    Status status = transform(job, part, &parse);
    if (!job->options.verify_diagnostics)
        return status;
    return check_expectations(job->cx, scratch, parse.file, part, first_line, earlier);
}

static bool is_separator(const char *line, const char *end)
{
    while (line < end && (*line == ' ' || *line == '\t'))
        line++;
    while (end > line && (end[-1] == ' ' || end[-1] == '\t' || end[-1] == '\r' || end[-1] == '\n'))
        end--;
    return end - line == sizeof SEPARATOR - 1 && memcmp(line, SEPARATOR, sizeof SEPARATOR - 1) == 0;
}

static Status process_parts(Job *job, Arena *scratch, Bytes contents)
{
    Text separator = {.arena = scratch};
    text_format(&separator, "\n%s\n", SEPARATOR);
    const char *start = contents.at, *end = start + contents.size;
    int first_line = 1, line = 1;
    bool failed = false;
    char newline = line_terminator(contents);
    for (const char *at = without_byte_order_mark(contents).at, *next; job->options.split_input_file && at < end;
         at = next, line++) {
        next = memchr(at, newline, (size_t)(end - at));
        next = next ? next + 1 : end;
        if (!is_separator(at, next))
            continue;
        failed |= process_part(job, scratch, (Bytes){start, (size_t)(at - start)}, first_line) != STATUS_OK;
        sink_write(job->output, &separator);
        start = next;
        first_line = line + 1;
    }
    failed |= process_part(job, scratch, (Bytes){start, (size_t)(end - start)}, first_line) != STATUS_OK;
    return failed ? STATUS_ERROR : STATUS_OK;
}

static void print_times(const Job *job, Arena *scratch)
{
    double total = 0;
    for (int i = 0; i < job->passes.count; i++)
        total += job->passes.at[i].seconds;
    Text text = {.arena = scratch};
    text_format(&text, "Execution time report\n%10.3f ms         total\n", 1e3 * total);
    for (const PassStep *step = job->passes.at; total > 0 && step < job->passes.at + job->passes.count; step++)
        text_format(&text, "%10.3f ms %5.1f%%  %s\n", 1e3 * step->seconds, 100 * step->seconds / total,
                    step->pass->name);
    sink_write(job->options.log, &text);
}

static Status optimize(Context *cx, Arena *scratch, void *argument)
{
    Job *job = argument;
    job->cx = cx;
    for (int i = 0; i < job->options.pass_count; i++)
        TRY(add_passes(cx, scratch, job->options.passes[i], &job->passes));
    ModelSource source = {{"", 0}};
    TRY(open_model(cx, scratch, job->path, &source));
    job->folder = source.folder;
    Status status = process_parts(job, scratch, source.contents);
    if (job->options.time_passes)
        print_times(job, scratch);
    return status;
}

tensel_error *tensel_optimize(const char *path, const tensel_optimize_options *options, tensel_sink output)
{
    Job job = {.path = path, .output = output};
    if (options)
        job.options = *options;
    return owner_call_once(&job.options.environment, optimize, &job);
}
