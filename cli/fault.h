/* Explaining a crash in generated code. */
#pragma once

#include "tensel/tensel.h"

/* Until it is called with NULL, a fault prints what the instance was doing and the registers, then takes its course. */
void watch_for_faults(tensel_instance *instance);
