/* Writing a model in another form, or a report on it. `shapes` is None, or an array for each input. */
#include "native.h"

static bool optional_inputs(Model *self, PyObject *shapes, tensel_tensor **inputs)
{
    *inputs = shapes == Py_None ? NULL : inputs_of(self, shapes);
    return !PyErr_Occurred();
}

static PyObject *finish(tensel_error *error, tensel_tensor *inputs)
{
    PyMem_Free(inputs);
    return succeeded(error) ? Py_NewRef(Py_None) : NULL;
}

PyObject *model_convert(PyObject *object, PyObject *arguments)
{
    Model *self = (Model *)object;
    tensel_convert_options options = {0};
    PyObject *shapes, *write;
    int to_stablehlo, explicit_state, locations;
    tensel_tensor *inputs;
    if (!PyArg_ParseTuple(arguments, "OOiypppzz", &shapes, &write, &options.format, &options.folder, &to_stablehlo,
                          &explicit_state, &locations, &options.target_version, &options.devices) ||
        !optional_inputs(self, shapes, &inputs))
        return NULL;
    options.to_stablehlo = to_stablehlo;
    options.explicit_state = explicit_state;
    options.print_locations = locations;
    tensel_error *error;
    WITHOUT_GIL(error = tensel_convert(self->model, inputs, &options, function_sink(write)));
    return finish(error, inputs);
}

PyObject *model_export_c(PyObject *object, PyObject *arguments)
{
    Model *self = (Model *)object;
    PyObject *shapes, *source, *header, *weights;
    tensel_export_options options = {0};
    tensel_tensor *inputs;
    if (!PyArg_ParseTuple(arguments, "OsOOO", &shapes, &options.prefix, &source, &header, &weights) ||
        !optional_inputs(self, shapes, &inputs))
        return NULL;
    tensel_export_sinks sinks = {function_sink(source), function_sink(header), function_sink(weights)};
    tensel_error *error;
    WITHOUT_GIL(error = tensel_export_c(self->model, inputs, &options, &sinks));
    return finish(error, inputs);
}

PyObject *model_inspect(PyObject *object, PyObject *arguments)
{
    Model *self = (Model *)object;
    PyObject *shapes, *write;
    tensel_tensor *inputs;
    if (!PyArg_ParseTuple(arguments, "OO", &shapes, &write) || !optional_inputs(self, shapes, &inputs))
        return NULL;
    tensel_error *error;
    WITHOUT_GIL(error = tensel_inspect(self->model, inputs, &self->options, TENSEL_INSPECT_JSON, function_sink(write)));
    return finish(error, inputs);
}

typedef struct {
    Model *model;
    PyObject *iterator; /* of tuples with a dense array for each input */
    PyObject *current;
    tensel_tensor *tensors;
} Samples;

static bool next_sample(void *user, tensel_tensors *tensors)
{
    Samples *samples = user;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyMem_Free(samples->tensors);
    Py_XDECREF(samples->current);
    samples->current = PyErr_Occurred() ? NULL : PyIter_Next(samples->iterator);
    samples->tensors = samples->current ? inputs_of(samples->model, samples->current) : NULL;
    *tensors = (tensel_tensors){samples->tensors, samples->tensors ? (int)PyTuple_Size(samples->current) : 0};
    bool went_well = !PyErr_Occurred();
    PyGILState_Release(gil);
    return went_well;
}

/* Also where Ctrl-C takes effect. */
static bool tell_progress(void *function, const char *stage, int64_t done, int64_t total)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    if (!PyErr_Occurred() && PyErr_CheckSignals() == 0 && function != Py_None)
        Py_XDECREF(PyObject_CallFunction(function, "sLL", stage, (long long)done, (long long)total));
    bool went_well = !PyErr_Occurred();
    PyGILState_Release(gil);
    return went_well;
}

PyObject *model_quantize(PyObject *object, PyObject *arguments)
{
    Model *self = (Model *)object;
    Samples samples = {self};
    tensel_quantize_options options = {.threads = self->threads};
    PyObject *shapes, *write, *keep_float, *progress, *report;
    tensel_tensor *inputs;
    if (!PyArg_ParseTuple(arguments, "OOiyiOidiiiO!OO", &shapes, &write, &options.format, &options.folder,
                          &options.mode, &samples.iterator, &options.ranges, &options.percentile,
                          &options.activation_bits, &options.input_type, &options.output_type, &PyTuple_Type,
                          &keep_float, &progress, &report) ||
        !optional_inputs(self, shapes, &inputs))
        return NULL;
    const char **layers = strings_of(keep_float);
    options.keep_float = layers;
    options.keep_float_count = (int)PyTuple_Size(keep_float);
    options.samples = (tensel_samples){PyIter_Check(samples.iterator) ? next_sample : NULL, &samples};
    options.progress = (tensel_progress){tell_progress, progress};
    options.report = function_sink(report);
    tensel_error *error = NULL;
    if (layers)
        WITHOUT_GIL(error = tensel_quantize(self->model, inputs, &options, function_sink(write)));
    PyMem_Free(layers);
    PyMem_Free(samples.tensors);
    Py_XDECREF(samples.current);
    return finish(error, inputs);
}
