/* Running a sharded program across processes or machines. On one machine, tensel_instance_new is enough: it gives each
 * device a thread. */
#pragma once

#include "tensel/model.h"

/* 1 unless the program has collectives. */
TENSEL_API int tensel_program_device_count(const tensel_program *program);

typedef struct {
    int peer; /* another device */
    void *data;
    size_t size;
} tensel_transfer;

/* One step of a device. No peer is named twice in either list. */
typedef struct {
    int tag; /* a send and its receive have the same, unless the devices have parted ways */
    const tensel_transfer *sends, *receives;
    int send_count, receive_count;
} tensel_exchange;

/* What carries the bytes between devices, such as MPI. */
typedef struct {
    int device, device_count;
    /* Starts all the transfers, and waits for them. Returns NULL, or why it failed; that text must outlast the run. */
    const char *(*exchange)(void *user, const tensel_exchange *exchange);
    void *user;
    TENSEL_RESERVED;
} tensel_network;

/* An instance that is one device of a native program. Each device must run on the same whole inputs, and gets the whole
 * outputs. When a run fails, the others may wait for ever: ending them is up to the caller. */
TENSEL_API tensel_error *tensel_instance_new_device(const tensel_program *program, int threads,
                                                    const tensel_network *network, tensel_instance **instance);
