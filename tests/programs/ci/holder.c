// A Python extension. Each function keeps a reference that it should drop.
#include <Python.h>

static PyObject *lose_own(PyObject *module, PyObject *unused) {
    PyObject *scratch = PyBytes_FromStringAndSize(NULL, 100);
    return scratch ? PyLong_FromSsize_t(PyBytes_Size(scratch)) : NULL;
}

static PyObject *lose_callers(PyObject *module, PyObject *argument) {
    Py_INCREF(argument);
    return PyLong_FromSsize_t(PyObject_Length(argument));
}

static PyMethodDef methods[] = {
    {"lose_own", lose_own, METH_NOARGS}, {"lose_callers", lose_callers, METH_O}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "holder", NULL, -1, methods};

PyMODINIT_FUNC PyInit_holder(void) {
    return PyModule_Create(&definition);
}
