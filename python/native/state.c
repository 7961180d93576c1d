/* A model's variables, which follow it from one instance to another. */
#include "native.h"

static const tensel_tensor *find_variable(tensel_tensors state, const char *name, size_t bytes)
{
    for (int i = 0; i < state.count; i++)
        if (strcmp(state.at[i].name, name) == 0 && tensel_type_bytes(state.at[i].type) == bytes)
            return &state.at[i];
    return NULL;
}

static tensel_tensors held_state(const Model *self)
{
    return self->state_holder ? tensel_instance_state(self->state_holder) : (tensel_tensors){0};
}

bool state_move(Model *self, tensel_instance *instance)
{
    if (self->state_holder == instance)
        return true;
    tensel_instance_reset(instance);
    tensel_tensors from = held_state(self), to = tensel_instance_state(instance);
    for (int i = 0; i < from.count; i++) {
        size_t bytes = tensel_type_bytes(from.at[i].type);
        const tensel_tensor *variable = find_variable(to, from.at[i].name, bytes);
        if (!variable)
            return false;
        memcpy(variable->data, from.at[i].data, bytes);
    }
    self->state_holder = instance;
    return true;
}

static void lock_state(Model *self)
{
    WITHOUT_GIL(PyThread_acquire_lock(self->state_lock, WAIT_LOCK));
}

/* Before the first run, the initial values are those of the latest program. */
static tensel_tensors lock_and_fill_state(Model *self)
{
    lock_state(self);
    if (!self->state_holder && self->idle)
        state_move(self, self->idle->instance);
    return held_state(self);
}

PyObject *model_read_state(PyObject *object, PyObject *unused)
{
    (void)unused;
    Model *self = (Model *)object;
    tensel_tensors state = lock_and_fill_state(self);
    PyObject *list = self->state_holder ? PyList_New(state.count) : Py_NewRef(Py_None);
    for (int i = 0; list && i < state.count; i++) {
        tensel_tensor variable = state.at[i];
        PyObject *dtype = dtype_of(self, variable.type.element);
        PyObject *array = dtype ? array_new(dtype, variable.type, variable.data) : NULL;
        PyObject *entry = array ? Py_BuildValue("yiN", variable.name, variable.type.element, array) : NULL;
        Py_XDECREF(dtype);
        if (entry)
            PyList_SetItem(list, i, entry);
        else
            Py_CLEAR(list);
    }
    PyThread_release_lock(self->state_lock);
    return list;
}

PyObject *model_write_state(PyObject *object, PyObject *values)
{
    Model *self = (Model *)object;
    if (!PyDict_Check(values))
        return PyErr_Format(PyExc_TypeError, "expected a dictionary");
    tensel_tensors state = lock_and_fill_state(self);
    PyObject *key, *value;
    for (Py_ssize_t position = 0; !PyErr_Occurred() && PyDict_Next(values, &position, &key, &value);) {
        char *name, *bytes;
        Py_ssize_t size;
        if (PyBytes_AsStringAndSize(key, &name, NULL) < 0 || PyBytes_AsStringAndSize(value, &bytes, &size) < 0)
            break;
        const tensel_tensor *variable = find_variable(state, name, (size_t)size);
        if (variable)
            memcpy(variable->data, bytes, (size_t)size);
        else
            PyErr_Format(PyExc_ValueError, "the model has no variable %R of that size", key);
    }
    PyThread_release_lock(self->state_lock);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

PyObject *model_reset(PyObject *object, PyObject *unused)
{
    (void)unused;
    Model *self = (Model *)object;
    lock_state(self);
    self->state_holder = NULL;
    PyThread_release_lock(self->state_lock);
    return Py_NewRef(Py_None);
}
