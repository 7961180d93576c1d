/* Stopping a command at Ctrl-C, or when its time is up. */
#pragma once

#include "tensel/tensel.h"

const tensel_cancellation *interruption(void);
/* `seconds` is 0 for no limit. */
void watch_for_interruption(double seconds);
/* After Ctrl-C this ends the process by that signal, as shells expect. */
void end_interruptible(bool failed);
