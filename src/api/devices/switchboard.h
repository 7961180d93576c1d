/* A network between threads. A receiver copies straight from its sender's buffer. */
#pragma once

#include "support/arena.h"
#include "tensel/devices.h"

typedef struct Switchboard Switchboard;

Switchboard *switchboard_new(Arena *arena, int device_count);
tensel_network switchboard_network(Switchboard *board, int device);

/* Before each run, while no device is running. */
void switchboard_open(Switchboard *board);
/* A device has failed: all exchanges fail from now on. */
void switchboard_close(Switchboard *board);
