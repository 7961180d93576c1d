#include "api/devices/switchboard.h"

#include <pthread.h>
#include <string.h>

typedef struct {
    Switchboard *board;
    int device;
    int tag;
    const tensel_transfer **offers; /* by receiver; NULL once it has begun to copy */
    int unread, being_read;
    bool *received; /* by place in its own list */
} Line;

struct Switchboard {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    Line *lines;
    int line_count;
    int64_t changes;
    int waiting; /* the devices that have found nothing to do since the last change */
    const char *failure;
};

static const char PARTED[] = "the devices have come to different collectives";

static void announce(Switchboard *board)
{
    board->changes++;
    board->waiting = 0;
    pthread_cond_broadcast(&board->changed);
}

static void fail_all(Switchboard *board, const char *failure)
{
    board->failure = board->failure ? board->failure : failure;
    announce(board);
}

static void await_change(Switchboard *board)
{
    int64_t seen = board->changes;
    if (++board->waiting == board->line_count)
        fail_all(board, PARTED);
    while (board->changes == seen)
        pthread_cond_wait(&board->changed, &board->mutex);
}

/* Whether the sender had it ready. The mutex is let go for the copy. */
static bool try_to_receive(Line *line, const tensel_transfer *wanted)
{
    Switchboard *board = line->board;
    Line *sender = &board->lines[wanted->peer];
    const tensel_transfer *offer = sender->offers[line->device];
    if (!offer || sender->tag != line->tag)
        return false;
    sender->offers[line->device] = NULL;
    if (offer->size > 0) {
        sender->being_read++;
        pthread_mutex_unlock(&board->mutex);
        memcpy(wanted->data, offer->data, offer->size);
        pthread_mutex_lock(&board->mutex);
        sender->being_read--;
    }
    if (--sender->unread == 0 || board->failure)
        announce(board);
    return true;
}

static const char *exchange_between_threads(void *user, const tensel_exchange *exchange)
{
    Line *line = user;
    Switchboard *board = line->board;
    pthread_mutex_lock(&board->mutex);
    line->tag = exchange->tag;
    line->unread = exchange->send_count;
    for (int i = 0; i < exchange->send_count; i++)
        line->offers[exchange->sends[i].peer] = &exchange->sends[i];
    memset(line->received, 0, (size_t)exchange->receive_count);
    announce(board);

    for (int missing = exchange->receive_count; (missing || line->unread) && !board->failure;) {
        int before = missing;
        for (int i = 0; i < exchange->receive_count && !board->failure; i++) {
            if (!line->received[i] && try_to_receive(line, &exchange->receives[i])) {
                line->received[i] = true;
                missing--;
            }
        }
        if (missing == before)
            await_change(board);
    }
    while (line->being_read)
        pthread_cond_wait(&board->changed, &board->mutex);
    const char *failure = board->failure;
    pthread_mutex_unlock(&board->mutex);
    return failure;
}

static void destroy(void *argument)
{
    Switchboard *board = argument;
    pthread_cond_destroy(&board->changed);
    pthread_mutex_destroy(&board->mutex);
}

Switchboard *switchboard_new(Arena *arena, int device_count)
{
    Switchboard *board = NEW(arena, Switchboard);
    *board = (Switchboard){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NEW_ARRAY(arena, Line, device_count),
                           device_count};
    arena_on_free(arena, destroy, board);
    for (int device = 0; device < device_count; device++)
        board->lines[device] = (Line){board, device, .offers = NEW_ARRAY(arena, const tensel_transfer *, device_count),
                                      .received = NEW_ARRAY(arena, bool, device_count)};
    return board;
}

tensel_network switchboard_network(Switchboard *board, int device)
{
    return (tensel_network){device, board->line_count, exchange_between_threads, &board->lines[device]};
}

void switchboard_open(Switchboard *board)
{
    for (int device = 0; board->failure && device < board->line_count; device++)
        memset(board->lines[device].offers, 0, (size_t)board->line_count * sizeof(void *));
    board->failure = NULL;
}

void switchboard_close(Switchboard *board)
{
    pthread_mutex_lock(&board->mutex);
    fail_all(board, "another device has failed");
    pthread_mutex_unlock(&board->mutex);
}
