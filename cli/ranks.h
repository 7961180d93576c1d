/* The ranks that Open MPI's mpirun starts, as the devices of a program. Its library is loaded only under mpirun. */
#pragma once

#include "tensel/tensel.h"

typedef struct Ranks Ranks;

/* Leaves NULL unless mpirun has started several ranks. Reports its own failure. */
bool ranks_join(Ranks **ranks);
const tensel_network *ranks_network(const Ranks *ranks);
/* Whether this process is the one that writes results. `ranks` may be NULL, here and below. */
bool ranks_is_first(const Ranks *ranks);
/* After a failure, this ends all ranks and does not return. */
void ranks_leave(Ranks *ranks, bool success);
