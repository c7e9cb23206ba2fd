// The one step of a call that is too slow through ctypes: from arrays to addresses, and into the kernel.
#include <Python.h>

#include <cstdint>
#include <new>
#include <vector>

#include "tensir/tensir.h"

namespace {

constexpr long declined = -1;

// While it lives, the array cannot be resized or freed.
class Buffer {
 public:
  Buffer() = default;
  ~Buffer() { PyBuffer_Release(&view_); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  bool take(PyObject* array) {
    if (PyObject_GetBuffer(array, &view_, PyBUF_STRIDES) != 0) return false;
    begin_ = reinterpret_cast<std::intptr_t>(view_.buf);
    end_ = begin_ + view_.itemsize;
    for (int mode = 0; mode < view_.ndim; ++mode)
      (view_.strides[mode] < 0 ? begin_ : end_) += view_.strides[mode] * (view_.shape[mode] - 1);
    return true;
  }

  [[nodiscard]] void* address() const { return view_.buf; }
  [[nodiscard]] bool is_aligned() const { return view_.len == 0 || begin_ % view_.itemsize == 0; }
  [[nodiscard]] bool is_read_only() const { return view_.readonly != 0; }
  [[nodiscard]] bool may_overlap(const Buffer& other) const {
    return view_.len > 0 && other.view_.len > 0 && begin_ < other.end_ && other.begin_ < end_;
  }

 private:
  Py_buffer view_{};
  std::intptr_t begin_ = 0;
  std::intptr_t end_ = 0;
};

bool is_safe(const std::vector<Buffer>& buffers, const char* written) {
  for (std::size_t n = 0; n < buffers.size(); ++n) {
    if (!buffers[n].is_aligned()) return false;
    if (written[n] == 0) continue;
    if (buffers[n].is_read_only()) return false;
    for (const Buffer& other : buffers) {
      if (&other != &buffers[n] && other.may_overlap(buffers[n])) return false;
    }
  }
  return true;
}

// Gives 0, the address of a tir_error, or `declined` for arrays that need a closer look. `written` has a byte
// for each array, and `sizes` is empty or has tir_group_size::items for each.
PyObject* launch(PyObject* /*module*/, PyObject* arguments) try {
  unsigned long long kernel = 0;
  tir_threads threads{};
  long long first = 0;
  long long items = 0;
  PyObject* arrays = nullptr;
  PyObject* written = nullptr;
  PyObject* sizes = nullptr;
  if (PyArg_ParseTuple(arguments, "KiLLO!SO!", &kernel, &threads.count, &first, &items, &PyList_Type, &arrays,
                       &written, &PyTuple_Type, &sizes) == 0)
    return nullptr;
  const Py_ssize_t count = PyBytes_Size(written);
  std::vector<Buffer> buffers(count);
  std::vector<void*> addresses(count);
  std::vector<tir_group_size> groups(count);
  for (Py_ssize_t n = 0; n < count; ++n) {
    PyObject* array = PyList_GetItem(arrays, n);
    if (array == nullptr || !buffers[n].take(array)) return nullptr;
    addresses[n] = buffers[n].address();
    if (n < PyTuple_Size(sizes)) groups[n].items = PyLong_AsLongLong(PyTuple_GetItem(sizes, n));
  }
  if (!is_safe(buffers, PyBytes_AsString(written))) return PyLong_FromLong(declined);
  PyThreadState* state = PyEval_SaveThread();
  tir_error* error = tir_kernel_call_checked(reinterpret_cast<const tir_kernel*>(kernel), &threads, first,
                                             items, addresses.data(), groups.data());
  PyEval_RestoreThread(state);
  return PyLong_FromVoidPtr(error);
} catch (const std::bad_alloc&) {
  return PyErr_NoMemory();
}

}  // namespace

PyMODINIT_FUNC PyInit__launch() {
  static PyMethodDef methods[] = {{"launch", launch, METH_VARARGS, nullptr}, {}};
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, "_launch", nullptr, -1, methods};
  PyObject* module = PyModule_Create(&definition);
  if (module != nullptr && PyModule_AddIntConstant(module, "DECLINED", declined) != 0) Py_CLEAR(module);
  return module;
}
