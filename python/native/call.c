/* Calling a model. Arrays that an idle runner can take as they are never meet the package's Python code. */
#include "native.h"

#include <unistd.h>

static const char WORKSPACE[] = "tensel workspace";

static PyArrayObject *array_at(PyObject *tuple, int index)
{
    return (PyArrayObject *)PyTuple_GetItem(tuple, index);
}

static bool has_shape(PyArrayObject *array, tensel_type type)
{
    bool same = PyArray_NDIM(array) == type.rank;
    for (int axis = 0; same && axis < type.rank; axis++)
        same = PyArray_DIM(array, axis) == type.shape[axis];
    return same;
}

static bool can_take(const Runner *runner, PyObject *arrays)
{
    tensel_tensors inputs = tensel_program_inputs(runner->program);
    bool can = PyTuple_Size(arrays) == inputs.count;
    for (int i = 0; can && i < inputs.count; i++) {
        PyArrayObject *array = array_at(arrays, i);
        can = PyArray_Check((PyObject *)array) && has_shape(array, inputs.at[i].type) && PyArray_ISCARRAY_RO(array) &&
              PyArray_EquivTypes(PyArray_DESCR(array), (PyArray_Descr *)PyTuple_GetItem(runner->dtypes, i));
    }
    return can;
}

static Runner *take_idle(Model *self, PyObject *arrays, bool checked)
{
    for (Runner **link = &self->idle; *link; link = &(*link)->next) {
        Runner *runner = *link;
        if ((checked || !runner->checks_values) && can_take(runner, arrays)) {
            *link = runner->next;
            return runner;
        }
    }
    return NULL;
}

static void make_idle(Model *self, Runner *runner)
{
    runner->next = self->idle;
    self->idle = runner;
}

void runner_free(Runner *runner)
{
    tensel_instance_free(runner->instance);
    Py_XDECREF(runner->dtypes);
    PyMem_Free(runner);
}

static bool find_dtypes(Model *self, Runner *runner)
{
    tensel_tensors inputs = tensel_program_inputs(runner->program), outputs = tensel_program_outputs(runner->program);
    runner->dtypes = PyTuple_New(inputs.count + outputs.count);
    for (int i = 0; runner->dtypes && i < inputs.count + outputs.count; i++) {
        tensel_element element = (i < inputs.count ? inputs.at[i] : outputs.at[i - inputs.count]).type.element;
        PyObject *dtype = dtype_of(self, element);
        if (!dtype)
            return false;
        PyTuple_SetItem(runner->dtypes, i, dtype);
        runner->checks_values |= i < inputs.count && (element == TENSEL_I2 || element == TENSEL_I4 ||
                                                      element == TENSEL_U2 || element == TENSEL_U4);
    }
    return runner->dtypes;
}

static tensel_error *compile(const Model *self, const tensel_tensor *inputs, Runner *runner)
{
    tensel_error *error = tensel_compile(self->model, inputs, &self->options, &runner->program);
    return error ? error : tensel_instance_new_bare(runner->program, &runner->instance);
}

static Runner *runner_new(Model *self, PyObject *arrays)
{
    size_t count = (size_t)tensel_model_inputs(self->model).count + (size_t)tensel_model_outputs(self->model).count;
    Runner *runner = PyMem_Calloc(1, sizeof *runner + count * sizeof(void *));
    if (!runner)
        return (Runner *)PyErr_NoMemory();
    tensel_tensor *inputs = inputs_of(self, arrays);
    tensel_error *error = NULL;
    if (inputs)
        WITHOUT_GIL(error = compile(self, inputs, runner));
    PyMem_Free(inputs);
    if (succeeded(error) && PyErr_CheckSignals() == 0 && find_dtypes(self, runner))
        return runner;
    runner_free(runner);
    return NULL;
}

/* After a fork the workers are gone, and cannot be joined. */
static void workspace_free(PyObject *capsule)
{
    if ((intptr_t)PyCapsule_GetContext(capsule) == getpid())
        tensel_workspace_free(PyCapsule_GetPointer(capsule, WORKSPACE));
}

static PyObject *take_workspace(Model *self)
{
    Py_ssize_t count = PyList_Size(self->workspaces);
    if (count) {
        PyObject *capsule = Py_NewRef(PyList_GetItem(self->workspaces, count - 1));
        if (PyList_SetSlice(self->workspaces, count - 1, count, NULL) < 0)
            Py_CLEAR(capsule);
        return capsule;
    }
    tensel_workspace *workspace;
    if (!succeeded(tensel_workspace_new(NULL, self->threads, &workspace)))
        return NULL;
    PyObject *capsule = PyCapsule_New(workspace, WORKSPACE, workspace_free);
    if (capsule)
        PyCapsule_SetContext(capsule, (void *)(intptr_t)getpid());
    else
        tensel_workspace_free(workspace);
    return capsule;
}

/* Without the GIL. False if the model's variables do not fit. */
static bool run_once(Model *self, Runner *runner, tensel_workspace *workspace, tensel_error **error)
{
    bool has_state = tensel_instance_state(runner->instance).count > 0;
    if (has_state)
        PyThread_acquire_lock(self->state_lock, WAIT_LOCK);
    bool fits = !has_state || state_move(self, runner->instance);
    if (fits) {
        const tensel_cancellation *cancellation = interrupt_begin();
        tensel_instance_set_cancellation(runner->instance, cancellation);
        *error = tensel_run_in(workspace, runner->instance, (const void *const *)runner->addresses,
                               runner->addresses + tensel_program_inputs(runner->program).count);
        interrupt_end(cancellation);
    }
    if (has_state)
        PyThread_release_lock(self->state_lock);
    return fits;
}

static bool run(Model *self, Runner *runner)
{
    PyObject *capsule = take_workspace(self);
    tensel_workspace *workspace = capsule ? PyCapsule_GetPointer(capsule, WORKSPACE) : NULL;
    if (!workspace)
        return false;
    /* A stopped run changes nothing, so it starts again if the program's handler of Ctrl-C does not raise. */
    tensel_error *error = NULL;
    bool fits;
    do {
        tensel_error_free(error);
        error = NULL;
        WITHOUT_GIL(fits = run_once(self, runner, workspace, &error));
    } while (error && tensel_error_cause(error) == TENSEL_ERROR_CANCELLED && PyErr_CheckSignals() == 0);
    PyList_Append(self->workspaces, capsule);
    Py_DECREF(capsule);
    if (!fits)
        fail("error: the model's variables have other shapes for these inputs; reset it first");
    return succeeded(error);
}

/* Where a size depends on the data, the output is the start of its buffer. */
static bool shrink_outputs(const Runner *runner, PyObject *outputs)
{
    tensel_tensors actual = tensel_instance_outputs(runner->instance);
    for (int i = 0; i < actual.count; i++) {
        PyArrayObject *bound = array_at(outputs, i);
        if (has_shape(bound, actual.at[i].type))
            continue;
        PyObject *array = array_new((PyObject *)PyArray_DESCR(bound), actual.at[i].type, PyArray_DATA(bound));
        if (!array || PyTuple_SetItem(outputs, i, array) < 0)
            return false;
    }
    return true;
}

static PyObject *compute_outputs(Model *self, Runner *runner, PyObject *arrays)
{
    int input_count = tensel_program_inputs(runner->program).count;
    for (int i = 0; i < input_count; i++)
        runner->addresses[i] = PyArray_DATA(array_at(arrays, i));
    tensel_tensors wanted = tensel_program_outputs(runner->program);
    PyObject *outputs = PyTuple_New(wanted.count);
    for (int i = 0; outputs && i < wanted.count; i++) {
        PyObject *array = array_new(PyTuple_GetItem(runner->dtypes, input_count + i), wanted.at[i].type, NULL);
        if (array) {
            runner->addresses[input_count + i] = PyArray_DATA((PyArrayObject *)array);
            PyTuple_SetItem(outputs, i, array);
        } else {
            Py_CLEAR(outputs);
        }
    }
    if (outputs && !(run(self, runner) && shrink_outputs(runner, outputs)))
        Py_CLEAR(outputs);
    return outputs;
}

static bool fetch(Model *self, const char *name, PyObject **attribute)
{
    PyObject *value = *attribute ? NULL : PyObject_GetAttrString((PyObject *)self, name);
    /* Another thread may have been faster. */
    if (*attribute)
        Py_XDECREF(value);
    else
        *attribute = value;
    return *attribute && !PyErr_Occurred();
}

static PyObject *present(Model *self, PyObject *outputs)
{
    if (PyTuple_Size(outputs) == 1)
        return Py_NewRef(PyTuple_GetItem(outputs, 0));
    return fetch(self, "_outputs_type", &self->outputs_type)
               ? PyObject_CallFunctionObjArgs(self->outputs_type, outputs, NULL)
               : NULL;
}

static Runner *runner_for_arranged(Model *self, PyObject *arrays)
{
    Runner *runner = PyTuple_Check(arrays) ? take_idle(self, arrays, true) : NULL;
    if (runner || !(runner = runner_new(self, arrays)) || can_take(runner, arrays))
        return runner;
    make_idle(self, runner);
    PyErr_SetString(PyExc_TypeError, "expected dense arrays of the inputs' dtypes");
    return NULL;
}

/* Tries the ways to make `*arrays` from the arguments, the cheapest first. */
static Runner *take_runner(Model *self, PyObject *arguments, PyObject *keywords, PyObject **arrays)
{
    *arrays = keywords && PyDict_Size(keywords) ? NULL : Py_NewRef(arguments);
    Runner *runner = *arrays ? take_idle(self, *arrays, false) : NULL;
    if (runner || !fetch(self, "_positions", &self->positions) || !fetch(self, "_from_dlpack", &self->from_dlpack))
        return runner;

    Py_XDECREF(*arrays);
    *arrays = view_arguments(self, arguments, keywords);
    runner = *arrays ? take_idle(self, *arrays, false) : NULL;
    if (runner || PyErr_Occurred())
        return runner;

    Py_XDECREF(*arrays);
    *arrays = PyObject_CallMethod((PyObject *)self, "_arrange", "OO", arguments, keywords ? keywords : Py_None);
    return *arrays ? runner_for_arranged(self, *arrays) : NULL;
}

PyObject *model_call(PyObject *object, PyObject *arguments, PyObject *keywords)
{
    Model *self = (Model *)object;
    PyObject *arrays;
    Runner *runner = take_runner(self, arguments, keywords, &arrays);
    PyObject *outputs = runner ? compute_outputs(self, runner, arrays) : NULL;
    if (runner)
        make_idle(self, runner);
    PyObject *result = outputs ? present(self, outputs) : NULL;
    Py_XDECREF(outputs);
    Py_XDECREF(arrays);
    return result;
}

PyObject *model_prepare(PyObject *object, PyObject *arrays)
{
    Model *self = (Model *)object;
    Runner *runner = runner_for_arranged(self, arrays);
    if (!runner)
        return NULL;
    make_idle(self, runner);
    return Py_NewRef(Py_None);
}
