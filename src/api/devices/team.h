/* The devices of a program as threads. The caller's instance is device 0, and the team holds the others. */
#pragma once

#include "tensel/devices.h"

typedef struct Team Team;

/* Makes `leader` a device of a new team, which it owns. */
tensel_error *team_start(tensel_instance *leader, int threads_each);
/* On the leader's buffers. */
tensel_error *team_run(Team *team);
