/* What the tests of the C interface share. */
#pragma once

#include "fixture/fixture.h"
#include "tensel/tensel.h"

/* An allocator's user. */
typedef struct {
    _Atomic int allocations, outstanding;
    int failing;                       /* the number of the allocation that fails; 0 for none */
    tensel_cancellation *cancellation; /* unless NULL, that allocation cancels this instead of failing */
} Ledger;

/* The system's for NULL. */
tensel_allocator counting_allocator(Ledger *ledger);

/* These two free the error. */
void assert_success(tensel_error *error);
void assert_error(tensel_error *error, const char *part);

#define FOR_EACH_ENGINE(engine)                                                                                        \
    for (tensel_engine engine = TENSEL_ENGINE_NATIVE; (engine) <= TENSEL_ENGINE_REFERENCE; (engine)++)

/* `environment` may be NULL. The text is called "model.mlir". */
tensel_model *model_from_text(const char *text, const tensel_environment *environment);
/* With one thread, for a model without open shapes. */
tensel_instance *instance_of_model(tensel_model *model, tensel_engine engine);
tensel_error *run_once(tensel_model *model, tensel_engine engine, const void *const *inputs, void *const *outputs);

typedef struct {
    char text[1 << 16];
    size_t size;
} Captured;

tensel_sink capture_into(Captured *captured);
