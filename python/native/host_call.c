/* Calls from a program on the PJRT plugin back into Python, for jax.debug.print and its kin. */
#include "native.h"

static PyObject *views_of(tensel_tensors tensors, int access)
{
    PyObject *list = PyList_New(tensors.count);
    for (int i = 0; list && i < tensors.count; i++) {
        tensel_tensor tensor = tensors.at[i];
        PyObject *view =
            PyMemoryView_FromMemory(tensor.data ? tensor.data : "", (Py_ssize_t)tensel_type_bytes(tensor.type), access);
        if (view)
            PyList_SetItem(list, i, view);
        else
            Py_CLEAR(list);
    }
    return list;
}

const char *call_host(void *function, const tensel_call *call)
{
    static _Thread_local char message[4096]; /* it has to outlast this call */
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *operands = views_of(call->operands, PyBUF_READ);
    PyObject *results = operands ? views_of(call->results, PyBUF_WRITE) : NULL;
    PyObject *failure = results ? PyObject_CallFunctionObjArgs(function, operands, results, NULL) : NULL;
    bool went_well = failure == Py_None;
    if (!went_well) {
        const char *text = failure ? PyUnicode_AsUTF8AndSize(failure, NULL) : NULL;
        PyOS_snprintf(message, sizeof message, "%s", text ? text : "the callback was interrupted");
        PyErr_Clear();
    }
    Py_XDECREF(failure);
    Py_XDECREF(results);
    Py_XDECREF(operands);
    PyGILState_Release(gil);
    return went_well ? NULL : message;
}
