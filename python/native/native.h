/* The extension behind the package: what has to be fast, or has to call the library. tensel/_native.pyi describes it.
 *
 * The library is always called without the GIL, so that its callbacks can take it. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <string.h>

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL tensel_numpy
#ifndef IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include "tensel/tensel.h"

#define WITHOUT_GIL(statement)                                                                                         \
    do {                                                                                                               \
        PyThreadState *saved = PyEval_SaveThread();                                                                    \
        statement;                                                                                                     \
        PyEval_RestoreThread(saved);                                                                                   \
    } while (0)

/* What one call at a time needs to run a model on one set of shapes. */
typedef struct Runner {
    struct Runner *next;
    const tensel_program *program;
    tensel_instance *instance;
    PyObject *dtypes;   /* a tuple: the inputs', then the outputs' */
    bool checks_values; /* an input has fewer bits than its dtype */
    void *addresses[];  /* of the inputs, then the outputs */
} Runner;

typedef struct {
    PyObject base;
    tensel_model *model;
    PyObject *source; /* keeps the bytes of a model that was not read from a file */
    tensel_compile_options options;
    int threads;
    PyObject *workspaces; /* a list of the idle ones, shared with other models */
    /* These three are attributes of the Python class, fetched when first needed. */
    PyObject *positions; /* a dictionary from the names of inputs */
    PyObject *from_dlpack;
    PyObject *outputs_type; /* makes the result from a tuple of several outputs */
    Runner *idle;           /* the latest first */
    /* Variables last from one call to the next, whatever its shapes. They are in the instance that ran last, or
     * at their initial values if that is NULL. */
    PyThread_type_lock state_lock;
    tensel_instance *state_holder;
} Model;

/* Frees `error`. False, with an exception, if there is one or a callback has raised. */
bool succeeded(tensel_error *error);
/* Raises tensel.Error, and returns NULL. */
PyObject *fail(const char *message);
/* Calls `function` with the bytes. */
tensel_sink function_sink(PyObject *function);
void send_warning(void *user, const char *text, size_t size);
/* The strings of a tuple, which keeps them alive. Free the list with PyMem_Free. */
const char **strings_of(PyObject *tuple);

/* A tensor for each of the model's inputs, from a tuple of arrays of their dtypes. Free it with PyMem_Free. */
tensel_tensor *inputs_of(Model *self, PyObject *arrays);
PyObject *dtype_of(Model *self, tensel_element element);
/* An array with a copy of `data`, or uninitialized if that is NULL. */
PyObject *array_new(PyObject *dtype, tensel_type type, const void *data);

/* A tuple with a NumPy array for each input, without copying. NULL, with no ordinary exception, if that takes more. */
PyObject *view_arguments(Model *self, PyObject *arguments, PyObject *keywords);

PyObject *model_type_new(void);
PyObject *model_call(PyObject *self, PyObject *arguments, PyObject *keywords);
PyObject *model_prepare(PyObject *self, PyObject *arrays);
void runner_free(Runner *runner);

/* With the state's lock held. False if the variables do not fit `instance`. */
bool state_move(Model *self, tensel_instance *instance);
PyObject *model_read_state(PyObject *self, PyObject *unused);
PyObject *model_write_state(PyObject *self, PyObject *arrays);
PyObject *model_reset(PyObject *self, PyObject *unused);

PyObject *model_convert(PyObject *self, PyObject *arguments);
PyObject *model_quantize(PyObject *self, PyObject *arguments);
PyObject *model_export_c(PyObject *self, PyObject *arguments);
PyObject *model_inspect(PyObject *self, PyObject *arguments);

/* Calls `function` with lists of the operands' and results' memory. That returns None, or the text of an error. */
tensel_call_function call_host;

/* Between these two calls, Ctrl-C also requests the cancellation. It is NULL in threads that Ctrl-C does not reach. */
const tensel_cancellation *interrupt_begin(void);
void interrupt_end(const tensel_cancellation *cancellation);
