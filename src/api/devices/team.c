#include "api/devices/team.h"

#include <semaphore.h>
#include <string.h>

#include "api/devices/switchboard.h"
#include "api/run/instance.h"

typedef struct {
    Team *team;
    tensel_instance *instance;
    void **outputs; /* which nobody reads */
    pthread_t thread;
    bool has_thread;
    sem_t start;
    tensel_error *error;
} Member;

struct Team {
    Switchboard *board;
    Member *members;
    int count;
    sem_t done;
    bool is_over;
};

static void take(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue; /* a signal has interrupted it */
}

static void run_member(Member *member)
{
    member->error = native_run(member->instance);
    if (member->error)
        switchboard_close(member->team->board);
}

static void *member_main(void *argument)
{
    Member *member = argument;
    for (take(&member->start); !member->team->is_over; take(&member->start)) {
        run_member(member);
        sem_post(&member->team->done);
    }
    return NULL;
}

static void disband(void *argument)
{
    Team *team = argument;
    team->is_over = true;
    for (Member *member = team->members + 1; member < team->members + team->count; member++) {
        if (member->has_thread) {
            sem_post(&member->start);
            pthread_join(member->thread, NULL);
        }
        tensel_instance_free(member->instance);
    }
}

static Status make_team(Context *cx, Arena *scratch, void *argument)
{
    (void)scratch;
    tensel_instance *leader = argument;
    const tensel_program *program = leader->program;
    Team *team = leader->team = NEW(cx->arena, Team);
    *team = (Team){switchboard_new(cx->arena, program->device_count),
                   NEW_ARRAY(cx->arena, Member, program->device_count), program->device_count};
    sem_init(&team->done, 0, 0);
    arena_on_free(cx->arena, disband, team);
    team->members[0] = (Member){team, leader};
    leader->link = link_new(cx->arena, switchboard_network(team->board, 0));
    for (Member *member = team->members + 1; member < team->members + team->count; member++) {
        *member = (Member){team, .outputs = NEW_ARRAY(cx->arena, void *, program->outputs.count)};
        for (int i = 0; i < program->outputs.count; i++)
            member->outputs[i] = arena_allocate_blob(cx->arena, tensel_type_bytes(program->outputs.at[i].type));
        sem_init(&member->start, 0, 0);
        int failure = pthread_create(&member->thread, NULL, member_main, member);
        if (failure)
            return error_at(cx, NULL, "cannot start a thread for each of %d devices: %s", team->count,
                            strerror(failure));
        member->has_thread = true;
    }
    return STATUS_OK;
}

tensel_error *team_start(tensel_instance *leader, int threads_each)
{
    tensel_error *error = owner_call(&leader->owner, make_team, leader);
    for (int device = 1; !error && device < leader->team->count; device++) {
        tensel_network network = switchboard_network(leader->team->board, device);
        error = tensel_instance_new_device(leader->program, threads_each, &network,
                                           &leader->team->members[device].instance);
    }
    return error;
}

/* The error of a device that failed by itself says more than those that followed from it. */
static tensel_error *first_cause(Team *team)
{
    tensel_error *cause = NULL, *consequence = NULL;
    for (Member *member = team->members; member < team->members + team->count; member++) {
        tensel_error **kind = member->instance->link.has_failed ? &consequence : &cause;
        *kind = error_prefer(*kind, member->error);
    }
    return error_prefer(cause, consequence);
}

tensel_error *team_run(Team *team)
{
    const tensel_instance *leader = team->members[0].instance;
    size_t input_bytes = (size_t)(leader->program->inputs.count + leader->state.count) * sizeof(void *);
    bool model_is_held = owner_is_held(&leader->program->model->owner);
    for (int device = 0; device < team->count; device++)
        team->members[device].instance->model_is_held = model_is_held;
    switchboard_open(team->board);
    for (Member *member = team->members + 1; member < team->members + team->count; member++) {
        extras_begin_run(member->instance, leader->all_inputs, member->outputs);
        memcpy(member->instance->all_inputs, leader->all_inputs, input_bytes); /* the leader's variables too */
        member->instance->owner.cx->cancelled = leader->owner.cx->cancelled;
        sem_post(&member->start);
    }
    run_member(&team->members[0]);
    for (int device = 1; device < team->count; device++)
        take(&team->done);
    return first_cause(team);
}
