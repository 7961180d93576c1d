/* The module, and the passing of errors and text between the library and Python. */
#define IMPORTS_NUMPY
#include "native.h"

static PyObject *exception_class(const char *name)
{
    PyObject *module = PyImport_ImportModule("tensel._errors");
    PyObject *class = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return class;
}

/* Names from a model may be any bytes. */
static PyObject *decode_lines(const char *text)
{
    size_t size = strlen(text);
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)(size - (size && text[size - 1] == '\n')), "replace");
}

PyObject *fail(const char *message)
{
    PyObject *class = exception_class("Error"), *text = class ? decode_lines(message) : NULL;
    if (text)
        PyErr_SetObject(class, text);
    Py_XDECREF(text);
    Py_XDECREF(class);
    return NULL;
}

bool succeeded(tensel_error *error)
{
    if (error && !PyErr_Occurred()) {
        if (tensel_error_cause(error) == TENSEL_ERROR_OUT_OF_MEMORY)
            PyErr_NoMemory();
        else
            fail(tensel_error_text(error));
    }
    tensel_error_free(error);
    return !PyErr_Occurred();
}

void send_warning(void *user, const char *text, size_t size)
{
    (void)user;
    (void)size;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *class = PyErr_Occurred() ? NULL : exception_class("ModelWarning");
    PyObject *lines = class ? decode_lines(text) : NULL;
    if (lines)
        PyErr_WarnFormat(class, 1, "%U", lines);
    Py_XDECREF(lines);
    Py_XDECREF(class);
    PyGILState_Release(gil);
}

static void send_bytes(void *function, const char *text, size_t size)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    if (!PyErr_Occurred())
        Py_XDECREF(PyObject_CallFunction(function, "y#", text, (Py_ssize_t)size));
    PyGILState_Release(gil);
}

tensel_sink function_sink(PyObject *function)
{
    return (tensel_sink){function == Py_None ? NULL : send_bytes, function};
}

const char **strings_of(PyObject *tuple)
{
    const char **strings = PyMem_Calloc((size_t)PyTuple_Size(tuple) + 1, sizeof *strings);
    if (!strings)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; strings && i < PyTuple_Size(tuple); i++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "s", &strings[i])) {
            PyMem_Free(strings);
            return NULL;
        }
    return strings;
}

static PyObject *write_file(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *path, *bytes;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "yy#", &path, &bytes, &size))
        return NULL;
    tensel_error *error;
    WITHOUT_GIL(error = tensel_write_file(NULL, path, bytes, (size_t)size));
    return succeeded(error) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *list_formats(PyObject *module, PyObject *arguments)
{
    (void)module;
    (void)arguments;
    PyObject *formats = PyDict_New();
    for (tensel_format format = 0; formats && tensel_format_name(format); format++) {
        PyObject *extension = Py_BuildValue("z", tensel_format_extension(format));
        if (!extension || PyDict_SetItemString(formats, tensel_format_name(format), extension) < 0)
            Py_CLEAR(formats);
        Py_XDECREF(extension);
    }
    return formats;
}

PyMODINIT_FUNC PyInit__native(void); /* NOLINT(readability-identifier-naming,bugprone-reserved-identifier) */

PyMODINIT_FUNC PyInit__native(void)
{
    static PyMethodDef functions[] = {
        {"list_formats", list_formats, METH_NOARGS}, {"write_file", write_file, METH_VARARGS}, {NULL}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "tensel._native", .m_size = -1, .m_methods = functions};
    import_array();
    PyObject *module = PyModule_Create(&definition), *type = module ? model_type_new() : NULL;
    if (!type || PyModule_AddObjectRef(module, "Model", type) < 0 ||
        PyModule_AddIntConstant(module, "host_call_address", (long)call_host) < 0 ||
        PyModule_AddStringConstant(module, "version", tensel_version()) < 0)
        Py_CLEAR(module);
    Py_XDECREF(type);
    return module;
}
