#include "api/report/profile.h"

#include <stdlib.h>

#include "api/report/kernel.h"
#include "api/run/instance.h"
#include "support/clock.h"
#include "support/json.h"
#include "tensel/report.h"

enum { MOST_EVENTS = 1 << 16, MOST_ROWS_SHOWN = 25 };

typedef struct {
    int64_t nanoseconds, calls;
} Tally;

typedef struct {
    int64_t kernel, start, end;
} Event;

struct Profile {
    Tally *tallies; /* by kernel, from -1 */
    int64_t runs, current, since, run_start;
    Event *events; /* the first kernel calls of the latest run */
    int event_count;
};

Profile *profile_new(Arena *arena, int kernel_count)
{
    Profile *profile = NEW(arena, Profile);
    profile->tallies = NEW_ARRAY(arena, Tally, kernel_count + 1) + 1;
    profile->events = NEW_ARRAY(arena, Event, MOST_EVENTS);
    return profile;
}

void profile_start_run(Profile *profile)
{
    profile->current = -1;
    profile->event_count = 0;
    profile->run_start = profile->since = clock_nanoseconds();
}

void profile_enter(Profile *profile, int64_t kernel)
{
    int64_t now = clock_nanoseconds();
    profile->tallies[profile->current].nanoseconds += now - profile->since;
    if (profile->current >= 0 && profile->event_count < MOST_EVENTS)
        profile->events[profile->event_count++] = (Event){profile->current, profile->since, now};
    profile->tallies[kernel].calls += kernel >= 0;
    profile->current = kernel;
    profile->since = now;
}

void profile_end_run(Profile *profile)
{
    profile_enter(profile, -1);
    profile->runs++;
}

/* Of one run. */
typedef struct {
    const char *title, *source;
    double milliseconds, calls, operations, bytes;
} Row;

typedef VECTOR(Row) Rows;

static Rows rows_by_kernel(Context *cx, Arena *arena, const tensel_instance *instance)
{
    const Profile *profile = instance->profile;
    const Generated *generated = &instance->program->generated;
    double runs = (double)max64(profile->runs, 1);
    Rows rows = {0};
    PUSH(arena, rows, {"between kernels", intern(cx, ""), 1e-6 * (double)profile->tallies[-1].nanoseconds / runs});
    for (int i = 0; i < generated->kernels.count; i++) {
        const KernelInfo *kernel = &generated->kernels.at[i];
        double calls = (double)profile->tallies[i].calls / runs;
        if (calls > 0)
            PUSH(arena, rows,
                 {kernel_title(arena, kernel), source_line_of(cx, arena, kernel->op),
                  1e-6 * (double)profile->tallies[i].nanoseconds / runs, calls, calls * kernel->operations,
                  calls * kernel->bytes});
    }
    return rows;
}

static Rows rows_by_line(Arena *arena, Rows kernels)
{
    Rows lines = {NEW_ARRAY(arena, Row, kernels.count)};
    Map by_source = {0};
    FOR_EACH_IN (kernel, kernels) {
        Row *line = map_get(&by_source, kernel->source);
        if (!line) {
            line = &lines.at[lines.count++];
            line->source = kernel->source;
            map_put(arena, &by_source, kernel->source, line);
        }
        line->milliseconds += kernel->milliseconds;
        line->calls += kernel->calls;
        line->operations += kernel->operations;
        line->bytes += kernel->bytes;
    }
    return lines;
}

static int slowest_first(const void *a, const void *b)
{
    double first = ((const Row *)a)->milliseconds, second = ((const Row *)b)->milliseconds;
    return (first < second) - (first > second);
}

static double billions_a_second(double amount, double milliseconds)
{
    return milliseconds > 0 ? 1e-6 * amount / milliseconds : 0;
}

static void write_table(Text *text, const char *heading, Rows rows)
{
    double total = 0, rest = 0;
    for (int i = 0; i < rows.count; i++) {
        total += rows.at[i].milliseconds;
        rest += i < MOST_ROWS_SHOWN ? 0 : rows.at[i].milliseconds;
    }
    double percent = total > 0 ? 100 / total : 0;
    text_format(text, "\n%10s %6s %8s %8s %8s  %s\n", "ms", "share", "calls", "GFLOP/s", "GB/s", heading);
    for (int i = 0; i < min64(rows.count, MOST_ROWS_SHOWN); i++) {
        const Row *row = &rows.at[i];
        text_format(text, "%10.4f %5.1f%% %8.0f %8.1f %8.1f  ", row->milliseconds, row->milliseconds * percent,
                    row->calls, billions_a_second(row->operations, row->milliseconds),
                    billions_a_second(row->bytes, row->milliseconds));
        if (row->title)
            text_format(text, "%s%s%s\n", row->title, *row->source ? " at " : "", row->source);
        else
            text_format(text, "%s\n", *row->source ? row->source : "no source");
    }
    if (rows.count > MOST_ROWS_SHOWN)
        text_format(text, "%10.4f %5.1f%% %26s  %d more\n", rest, rest * percent, "", rows.count - MOST_ROWS_SHOWN);
}

static void write_json_rows(Text *text, Rows rows)
{
    FOR_EACH_IN (row, rows) {
        text_append(text, row == rows.at ? "[{" : ", {");
        if (row->title) {
            text_append(text, "\"kernel\": ");
            json_write_string(text, row->title);
            text_append(text, ", ");
        }
        text_append(text, "\"source\": ");
        json_write_string(text, row->source);
        text_format(text, ", \"ms\": %.6f, \"calls\": %g, \"gflops\": %g, \"gbps\": %g}", row->milliseconds, row->calls,
                    billions_a_second(row->operations, row->milliseconds),
                    billions_a_second(row->bytes, row->milliseconds));
    }
    text_append(text, "]");
}

static void write_trace(Context *cx, Text *text, const tensel_instance *instance)
{
    const Profile *profile = instance->profile;
    text_append(text, "{\"traceEvents\": [");
    for (const Event *event = profile->events; event < profile->events + profile->event_count; event++) {
        const KernelInfo *kernel = &instance->program->generated.kernels.at[event->kernel];
        Arena *scratch = arena_new(cx->heap);
        text_append(text, event == profile->events ? "\n{\"name\": " : ",\n{\"name\": ");
        json_write_string(text, kernel_title(scratch, kernel));
        text_format(text,
                    ", \"ph\": \"X\", \"pid\": 1, \"tid\": 1, \"ts\": %.3f, \"dur\": %.3f, \"args\": {\"source\": ",
                    1e-3 * (double)(event->start - profile->run_start), 1e-3 * (double)(event->end - event->start));
        json_write_string(text, source_line_of(cx, scratch, kernel->op));
        text_append(text, "}}");
        arena_free(scratch);
    }
    text_append(text, "\n]}\n");
}

typedef struct {
    const tensel_instance *instance;
    tensel_profile_format format;
    tensel_sink sink;
} ProfileRequest;

static void write_totals(Context *cx, Text *text, const ProfileRequest *request)
{
    Rows kernels = rows_by_kernel(cx, text->arena, request->instance), lines = rows_by_line(text->arena, kernels);
    qsort(kernels.at, (size_t)kernels.count, sizeof(Row), slowest_first);
    qsort(lines.at, (size_t)lines.count, sizeof(Row), slowest_first);
    if (request->format == TENSEL_PROFILE_TEXT) {
        write_table(text, "kernel", kernels);
        write_table(text, "source line", lines);
        return;
    }
    text_append(text, "{\"kernels\": ");
    write_json_rows(text, kernels);
    text_append(text, ", \"lines\": ");
    write_json_rows(text, lines);
    text_append(text, "}");
}

static Status write_profile(Context *cx, Arena *scratch, void *argument)
{
    const ProfileRequest *request = argument;
    if (!request->instance->profile)
        return error_at(cx, NULL, "a profile needs machine code that was compiled for profiling");
    Text text = {.arena = scratch};
    if (request->format == TENSEL_PROFILE_TRACE)
        write_trace(cx, &text, request->instance);
    else
        write_totals(cx, &text, request);
    sink_write(request->sink, &text);
    return STATUS_OK;
}

tensel_error *tensel_instance_write_profile(tensel_instance *instance, tensel_profile_format format, tensel_sink output)
{
    return owner_call(&instance->owner, write_profile, &(ProfileRequest){instance, format, output});
}
