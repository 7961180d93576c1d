/* The common ways to pass inputs other than as NumPy arrays by position: by name, and as another library's arrays. */
#include "native.h"

/* Shares the value's memory. NULL if it offers none. */
static PyObject *view_of(Model *self, PyObject *value)
{
    if (PyArray_Check(value))
        return Py_NewRef(value);
    /* Where a library has both protocols, this is the faster one. */
    if (PyObject_CheckBuffer(value))
        return PyArray_FROM_O(value);
    return PyObject_HasAttrString(value, "__dlpack__") ? PyObject_CallFunctionObjArgs(self->from_dlpack, value, NULL)
                                                       : NULL;
}

static bool put(Model *self, PyObject *arrays, Py_ssize_t position, PyObject *value)
{
    bool is_free = position >= 0 && position < PyTuple_Size(arrays) && !PyTuple_GetItem(arrays, position);
    PyObject *array = is_free ? view_of(self, value) : NULL;
    return array && PyTuple_SetItem(arrays, position, array) == 0;
}

static bool fill(Model *self, PyObject *arrays, PyObject *arguments, PyObject *keywords)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(arguments); i++)
        if (!put(self, arrays, i, PyTuple_GetItem(arguments, i)))
            return false;
    PyObject *name, *value;
    for (Py_ssize_t cursor = 0; keywords && PyDict_Next(keywords, &cursor, &name, &value);) {
        PyObject *position = PyDict_GetItemWithError(self->positions, name);
        if (!position || !put(self, arrays, PyLong_AsSsize_t(position), value))
            return false;
    }
    return true;
}

PyObject *view_arguments(Model *self, PyObject *arguments, PyObject *keywords)
{
    Py_ssize_t count = PyTuple_Size(arguments) + (keywords ? PyDict_Size(keywords) : 0);
    PyObject *arrays = count == tensel_model_inputs(self->model).count ? PyTuple_New(count) : NULL;
    if (arrays && !fill(self, arrays, arguments, keywords))
        Py_CLEAR(arrays);
    if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_Exception))
        PyErr_Clear();
    return arrays;
}
