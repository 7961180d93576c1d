/* The base class of tensel.Model: loading, and the signature. */
#include "native.h"

_Static_assert(sizeof(npy_intp) == sizeof(int64_t), "shapes are shared with NumPy as they are");

static bool load(Model *self, const char *name, const tensel_load_options *options)
{
    char *bytes = NULL;
    Py_ssize_t size = 0;
    if (self->source != Py_None && PyBytes_AsStringAndSize(self->source, &bytes, &size) < 0)
        return false;
    tensel_error *error;
    tensel_model *model;
    WITHOUT_GIL(error = bytes ? tensel_model_load_bytes(name, bytes, (size_t)size, options, &model)
                              : tensel_model_load(name, options, &model));
    self->model = model;
    return succeeded(error);
}

/* In __new__, so that no model exists without having been loaded. */
static PyObject *model_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    const char *name;
    PyObject *source, *fetches, *platform, *workspaces;
    tensel_load_options options = {.environment.warnings = {send_warning}};
    int platform_index, per_replica, engine, fold, threads;
    if (!PyArg_ParseTuple(arguments, "yOzO!OpipiO!", &name, &source, &options.entry, &PyTuple_Type, &fetches, &platform,
                          &per_replica, &engine, &fold, &threads, &PyList_Type, &workspaces) ||
        (platform != Py_None && !PyArg_Parse(platform, "i", &platform_index)))
        return NULL;
    Model *self = (Model *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->source = Py_NewRef(source);
    self->options = (tensel_compile_options){.engine = (tensel_engine)engine, .no_fold = !fold};
    self->threads = threads;
    self->workspaces = Py_NewRef(workspaces);
    self->state_lock = PyThread_allocate_lock();
    if (!self->state_lock)
        PyErr_NoMemory();

    const char **names = self->state_lock ? strings_of(fetches) : NULL;
    options.fetches = names;
    options.fetch_count = (int)PyTuple_Size(fetches);
    options.per_replica = per_replica;
    options.platform_index = platform == Py_None ? NULL : &platform_index;
    if (!names || !load(self, name, &options))
        Py_CLEAR(self);
    PyMem_Free(names);
    return (PyObject *)self;
}

static void model_free(PyObject *object)
{
    Model *self = (Model *)object;
    for (Runner *runner = self->idle, *next; runner; runner = next) {
        next = runner->next;
        runner_free(runner);
    }
    tensel_model_free(self->model);
    if (self->state_lock)
        PyThread_free_lock(self->state_lock);
    Py_XDECREF(self->source);
    Py_XDECREF(self->workspaces);
    Py_XDECREF(self->positions);
    Py_XDECREF(self->from_dlpack);
    Py_XDECREF(self->outputs_type);
    PyTypeObject *type = Py_TYPE(object);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

static PyObject *shape_of(tensel_type type)
{
    return type.rank == TENSEL_DYNAMIC ? Py_NewRef(Py_None) : PyArray_IntTupleFromIntp(type.rank, type.shape);
}

static PyObject *describe(tensel_tensors tensors)
{
    PyObject *list = PyList_New(tensors.count);
    for (int i = 0; list && i < tensors.count; i++) {
        tensel_tensor tensor = tensors.at[i];
        PyObject *entry = Py_BuildValue("yiN", tensor.name, tensor.type.element, shape_of(tensor.type));
        if (entry)
            PyList_SetItem(list, i, entry);
        else
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *model_signature(PyObject *self, PyObject *unused)
{
    (void)unused;
    const tensel_model *model = ((Model *)self)->model;
    return Py_BuildValue("NN", describe(tensel_model_inputs(model)), describe(tensel_model_outputs(model)));
}

PyObject *dtype_of(Model *self, tensel_element element)
{
    PyObject *dtype = PyObject_CallMethod((PyObject *)self, "_dtype", "i", element);
    if (dtype && !(PyArray_DescrCheck(dtype) &&
                   (size_t)PyDataType_ELSIZE((PyArray_Descr *)dtype) == tensel_type_bytes((tensel_type){element}))) {
        Py_CLEAR(dtype);
        PyErr_SetString(PyExc_TypeError, "a dtype does not fit its element type");
    }
    return dtype;
}

PyObject *array_new(PyObject *dtype, tensel_type type, const void *data)
{
    PyObject *array = PyArray_NewFromDescr(&PyArray_Type, (PyArray_Descr *)Py_NewRef(dtype), type.rank, type.shape,
                                           NULL, NULL, 0, NULL);
    if (array && data)
        memcpy(PyArray_DATA((PyArrayObject *)array), data, tensel_type_bytes(type));
    return array;
}

tensel_tensor *inputs_of(Model *self, PyObject *arrays)
{
    tensel_tensors wanted = tensel_model_inputs(self->model);
    bool fits = PyTuple_Check(arrays) && PyTuple_Size(arrays) == wanted.count;
    for (int i = 0; fits && i < wanted.count; i++) {
        PyObject *array = PyTuple_GetItem(arrays, i);
        fits = PyArray_Check(array) && (size_t)PyArray_ITEMSIZE((PyArrayObject *)array) ==
                                           tensel_type_bytes((tensel_type){wanted.at[i].type.element});
    }
    if (!fits) {
        PyErr_SetString(PyExc_TypeError, "expected a tuple with an array for each input");
        return NULL;
    }
    tensel_tensor *tensors = PyMem_Calloc((size_t)wanted.count + 1, sizeof *tensors);
    if (!tensors)
        PyErr_NoMemory();
    for (int i = 0; tensors && i < wanted.count; i++) {
        PyArrayObject *array = (PyArrayObject *)PyTuple_GetItem(arrays, i);
        tensel_type type = {wanted.at[i].type.element, PyArray_NDIM(array), PyArray_DIMS(array)};
        tensors[i] = (tensel_tensor){wanted.at[i].name, type, PyArray_DATA(array)};
    }
    return tensors;
}

/* Before any program is made. */
static PyObject *model_set_constant(PyObject *self, PyObject *arguments)
{
    tensel_model *model = ((Model *)self)->model;
    int input;
    PyArrayObject *array;
    if (!PyArg_ParseTuple(arguments, "iO!", &input, &PyArray_Type, &array))
        return NULL;
    if (((Model *)self)->idle || input < 0 || input >= tensel_model_inputs(model).count)
        return PyErr_Format(PyExc_ValueError, "input %d cannot be made a constant", input);
    tensel_tensor value = tensel_model_inputs(model).at[input];
    value.type = (tensel_type){value.type.element, PyArray_NDIM(array), PyArray_DIMS(array)};
    value.data = PyArray_DATA(array);
    if (!PyArray_ISCARRAY_RO(array) || (size_t)PyArray_NBYTES(array) != tensel_type_bytes(value.type))
        return PyErr_Format(PyExc_TypeError, "expected a dense array of the input's dtype");
    tensel_error *error;
    WITHOUT_GIL(error = tensel_model_set_constant(model, value));
    return succeeded(error) ? Py_NewRef(Py_None) : NULL;
}

PyObject *model_type_new(void)
{
    static const PyMethodDef METHODS[] = {
        {"_signature", model_signature, METH_NOARGS},
        {"_set_constant", model_set_constant, METH_VARARGS},
        {"_prepare", model_prepare, METH_O},
        {"_read_state", model_read_state, METH_NOARGS},
        {"_write_state", model_write_state, METH_O},
        {"reset", model_reset, METH_NOARGS, "Gives the model's variables their initial values again."},
        {"_convert", model_convert, METH_VARARGS},
        {"_quantize", model_quantize, METH_VARARGS},
        {"_export_c", model_export_c, METH_VARARGS},
        {"_inspect", model_inspect, METH_VARARGS},
        {NULL},
    };
    PyType_Slot slots[] = {{Py_tp_new, model_new},
                           {Py_tp_dealloc, model_free},
                           {Py_tp_call, model_call},
                           {Py_tp_methods, (void *)METHODS},
                           {0}};
    return PyType_FromSpec(
        &(PyType_Spec){"tensel._native.Model", sizeof(Model), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots});
}
