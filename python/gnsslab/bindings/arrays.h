// NumPy arrays as kernels take them. Nothing in the bindings links against GNU Radio.
#ifndef GNSSLAB_BINDINGS_ARRAYS_H
#define GNSSLAB_BINDINGS_ARRAYS_H

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

namespace py = pybind11;

// Refuses what py::array_t would silently copy.
template <typename T> const T* items(const py::array& array) {
    if (array.itemsize() != sizeof(T) || !(array.flags() & py::array::c_style))
        throw py::value_error("an array does not have the layout that the kernel reads");
    return static_cast<const T*>(array.data());
}

template <typename T> T* mutable_items(py::array& array) {
    items<T>(array);
    return static_cast<T*>(array.mutable_data());
}

#endif
