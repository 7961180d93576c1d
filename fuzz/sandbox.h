/* An environment with the input as its only files, little memory, and a timer that cancels. */
#pragma once

#include <stdatomic.h>
#include <time.h>

#include "tensel/tensel.h"

#define INPUT_PATH "memory://input"

typedef struct {
    tensel_environment environment;
    tensel_cancellation cancellation;
    atomic_size_t used;
    timer_t timer;
} Sandbox;

/* `input` is a file, or a folder of folder.h. */
void sandbox_open(Sandbox *sandbox, const char *input, size_t size);
/* Asserts that all memory has been released. */
void sandbox_close(Sandbox *sandbox);

/* A model may loop for ever, but must stop when it is told to. Calls between these two are told soon. */
void sandbox_start_timer(Sandbox *sandbox, int milliseconds);
void sandbox_stop_timer(Sandbox *sandbox);

/* Frees the error, which must have a text. */
bool succeeded(tensel_error *error);
