#include "ranks.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"

/* Open MPI's binary interface, in which a handle is an address. */
static const char LIBRARY[] = "libmpi.so.40";
enum { ANY_TAG = -1, THREAD_FUNNELED = 1, MOST_TAG = 32767 };

typedef struct {
    int source, tag, error, cancelled;
    size_t bytes;
} MpiStatus;

typedef int MpiTransfer(void *data, int count, void *type, int peer, int tag, void *communicator, void **request);

struct Ranks {
    void *world, *byte;
    int (*init)(int *count, char ***words, int wanted, int *given);
    int (*rank)(void *communicator, int *rank), (*size)(void *communicator, int *size);
    MpiTransfer *send, *receive;
    int (*wait_all)(int count, void **requests, MpiStatus *statuses);
    int (*abort)(void *communicator, int status), (*finalize)(void);
    tensel_network network;
    void *requests[2 * TENSEL_MAX_THREADS];
    MpiStatus statuses[2 * TENSEL_MAX_THREADS];
};

static const struct {
    const char *name;
    size_t field;
} SYMBOLS[] = {
    {"ompi_mpi_comm_world", offsetof(Ranks, world)}, {"ompi_mpi_byte", offsetof(Ranks, byte)},
    {"MPI_Init_thread", offsetof(Ranks, init)},      {"MPI_Comm_rank", offsetof(Ranks, rank)},
    {"MPI_Comm_size", offsetof(Ranks, size)},        {"MPI_Isend", offsetof(Ranks, send)},
    {"MPI_Irecv", offsetof(Ranks, receive)},         {"MPI_Waitall", offsetof(Ranks, wait_all)},
    {"MPI_Abort", offsetof(Ranks, abort)},           {"MPI_Finalize", offsetof(Ranks, finalize)},
};

/* MPI itself ends all ranks on its own errors. A receive takes any tag, so that a wrong one is seen and not
 * waited out. */
static const char *exchange_between_ranks(void *user, const tensel_exchange *exchange)
{
    Ranks *ranks = user;
    int tag = exchange->tag % MOST_TAG, receives = exchange->receive_count, count = receives + exchange->send_count;
    for (int i = 0; i < count; i++) {
        const tensel_transfer *transfer = i < receives ? &exchange->receives[i] : &exchange->sends[i - receives];
        if (transfer->size > INT_MAX)
            return "MPI cannot send 2 GiB at once";
        (i < receives ? ranks->receive : ranks->send)(transfer->data, (int)transfer->size, ranks->byte, transfer->peer,
                                                      i < receives ? ANY_TAG : tag, ranks->world, &ranks->requests[i]);
    }
    ranks->wait_all(count, ranks->requests, ranks->statuses);
    for (int i = 0; i < receives; i++)
        if (ranks->statuses[i].tag != tag || ranks->statuses[i].bytes != exchange->receives[i].size)
            return "the ranks have come to different collectives";
    return NULL;
}

static bool load_library(Ranks *ranks)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_GLOBAL);
    for (size_t i = 0; library && i < sizeof SYMBOLS / sizeof *SYMBOLS; i++) {
        void *address = dlsym(library, SYMBOLS[i].name);
        memcpy((char *)ranks + SYMBOLS[i].field, &address, sizeof address);
        library = address ? library : NULL;
    }
    return library || fail("started by mpirun, but cannot load Open MPI: %s", dlerror());
}

bool ranks_join(Ranks **joined)
{
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    *joined = NULL;
    if (!size || strcmp(size, "1") == 0)
        return true;
    Ranks *ranks = calloc(1, sizeof *ranks);
    if (!ranks)
        return fail("out of memory");
    if (!load_library(ranks)) {
        free(ranks);
        return false;
    }
    ranks->network = (tensel_network){.exchange = exchange_between_ranks, .user = ranks};
    ranks->init(NULL, NULL, THREAD_FUNNELED, &(int){0});
    ranks->rank(ranks->world, &ranks->network.device);
    ranks->size(ranks->world, &ranks->network.device_count);
    *joined = ranks;
    return true;
}

const tensel_network *ranks_network(const Ranks *ranks)
{
    return &ranks->network;
}

bool ranks_is_first(const Ranks *ranks)
{
    return !ranks || ranks->network.device == 0;
}

void ranks_leave(Ranks *ranks, bool success)
{
    if (!ranks)
        return;
    if (!success) {
        fail("rank %d of %d has failed, and ends the others", ranks->network.device, ranks->network.device_count);
        ranks->abort(ranks->world, EXIT_FAILURE);
    }
    ranks->finalize();
    free(ranks);
}
