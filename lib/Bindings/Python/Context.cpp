//===- Context.cpp - Calling a model with Python's arrays -----------------===//

#include "Bindings/Python/Bindings.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <map>
#include <mutex>

using namespace memplan::python;
using nb::dlpack::dtype;
using Code = nb::dlpack::dtype_code;

namespace {
using Buffer = Owned<MemPlanBuffer, memplanBufferDestroy>;
using Array = nb::ndarray<nb::ro>;

struct Value : MemPlanValue {
  dtype element;
};

struct Entry {
  const char *name;
  std::vector<Value> arguments, results;
};

class Context {
public:
  Context(const Executable &executable, size_t threads);

  /// Results are NumPy's arrays, unless they are left `onDevice`.
  nb::list call(size_t number, const nb::sequence &given, bool onDevice);

  /// Runs `work` while no other thread uses the context, and Python goes on.
  template <typename Work>
  void use(Work work) {
    nb::gil_scoped_release unlocked;
    std::scoped_lock lock(mutex);
    work(context.get());
  }

  MemPlanDevice *device;
  MemPlanModel *model;
  std::vector<Entry> entries;
  std::vector<Value> variables;

private:
  struct Result {
    Buffer buffer;
    std::vector<int64_t> sizes;
  };

  Buffer bind(size_t index, const Value &value, const Array &array);
  Result fetch(size_t index, const Value &value, bool onDevice);

  Owned<MemPlanContext, memplanContextDestroy> context;
  std::mutex mutex;
};
} // namespace

static const std::map<std::string, Code> kPrefixes = {
    {"bf", Code::Bfloat}, {"complex<f", Code::Complex}, {"f", Code::Float},
    {"i", Code::Int},     {"index", Code::Int},         {"si", Code::Int},
    {"ui", Code::UInt}};

static dtype getElement(const MemPlanValue &value) {
  std::string type = value.type;
  Code code =
      type == "i1"
          ? Code::Bool
          : kPrefixes.at(type.substr(0, type.find_first_of("0123456789")));
  return {static_cast<uint8_t>(code),
          static_cast<uint8_t>(8 * value.elementBytes), 1};
}

/// As NumPy calls it.
static std::string getName(dtype element) {
  static const char *const names[] = {"int",    "uint",    "float", "handle",
                                      "bfloat", "complex", "bool"};
  if (element.code >= std::size(names))
    return "another type";
  return names[element.code] + (static_cast<Code>(element.code) == Code::Bool
                                    ? ""
                                    : std::to_string(element.bits));
}

Context::Context(const Executable &executable, size_t threads)
    : device(memplanExecutableDevice(executable.handle.get())),
      model(memplanExecutableModel(executable.handle.get())) {
  auto describe = [&](MemPlanRole role, size_t entry) {
    std::vector<Value> values;
    for (MemPlanValue value;
         memplanModelDescribe(model, entry, role, values.size(), &value);)
      values.push_back({value, getElement(value)});
    return values;
  };
  while (const char *name = memplanModelEntryName(model, entries.size()))
    entries.push_back({name, describe(MemPlanArgument, entries.size()),
                       describe(MemPlanResult, entries.size())});
  variables = describe(MemPlanVariable, 0);
  MemPlanContextOptions options{.allowStaging = true};
  MemPlanContext *made = nullptr;
  check(memplanContextCreate(model, &options, &made));
  context.reset(made);
  check(memplanContextSetThreads(made, threads));
}

static std::string nameSubject(const Value &value) {
  return "'" + std::string(value.name) + "'";
}

static Array accept(const Value &value, nb::handle given) {
  Array array;
  if (!nb::try_cast(given, array, /*convert=*/false) || !array.is_valid())
    throw Failure{"bad-usage", nameSubject(value) +
                                   " must be an array, and is " +
                                   nb::inst_name(given).c_str()};
  bool isBits = static_cast<Code>(value.element.code) == Code::Bfloat &&
                array.dtype() == nb::dtype<uint16_t>();
  if (array.dtype() != value.element && !isBits)
    throw Failure{"type-mismatch", nameSubject(value) + " must be " +
                                       getName(value.element) + ", and is " +
                                       getName(array.dtype())};
  int64_t stride = 1;
  for (size_t dim = array.ndim(); dim-- > 0 && array.size() > 1;
       stride *= array.shape_ptr()[dim])
    if (array.shape(dim) > 1 && array.stride(dim) != stride)
      throw Failure{"layout-mismatch",
                    nameSubject(value) + " must be contiguous and row-major"};
  if (array.ndim() != value.rank)
    throw Failure{"shape-mismatch", nameSubject(value) + " must have " +
                                        std::to_string(value.rank) +
                                        " dimensions, and has " +
                                        std::to_string(array.ndim())};
  if (nb::ndarray<> writable;
      value.isWritten && !nb::try_cast(given, writable, /*convert=*/false))
    throw Failure{"bad-usage", "the model writes " + nameSubject(value) +
                                   ", which is read-only"};
  return array;
}

Buffer Context::bind(size_t index, const Value &value, const Array &array) {
  bool isOnHost = array.device_type() == nb::device::cpu::value;
  if (!isOnHost && (value.isScalar || !memplanContextStream(context.get()) ||
                    array.device_type() != nb::device::cuda::value))
    throw Failure{"bad-usage", nameSubject(value) + " must be on the CPU"};
  MemPlanBuffer *made = nullptr;
  MemPlanError *error =
      value.isScalar
          ? memplanContextSetScalar(context.get(), index, array.data(),
                                    array.nbytes())
          : memplanBufferWrap(
                device, isOnHost ? MemPlanMemoryPageable : MemPlanMemoryDevice,
                const_cast<void *>(array.data()), array.nbytes(), nullptr,
                nullptr, &made);
  Buffer buffer(made);
  if (made)
    error = memplanContextBindArgument(context.get(), index, made,
                                       array.shape_ptr(), array.ndim());
  if (error)
    check(error, nameSubject(value) + ": ");
  return buffer;
}

Context::Result Context::fetch(size_t index, const Value &value,
                               bool onDevice) {
  Result result{nullptr, std::vector<int64_t>(value.rank)};
  check(memplanContextResultSizes(context.get(), index, result.sizes.data(),
                                  value.rank));
  MemPlanBuffer *buffer = nullptr;
  if (onDevice || !memplanContextStream(context.get())) {
    check(memplanContextTakeResult(context.get(), index, &buffer));
    result.buffer.reset(buffer);
    return result;
  }
  size_t bytes = value.elementBytes;
  for (int64_t size : result.sizes)
    bytes *= size;
  check(
      memplanBufferAllocate(device, MemPlanMemoryPageable, bytes, 0, &buffer));
  result.buffer.reset(buffer);
  check(memplanContextReadResult(context.get(), index,
                                 memplanBufferHostData(buffer), bytes));
  return result;
}

static nb::object toArray(Buffer buffer, const std::vector<int64_t> &sizes,
                          dtype element, bool onDevice) {
  std::vector<size_t> shape(sizes.begin(), sizes.end());
  MemPlanBuffer *own = buffer.release();
  nb::capsule owner(own, [](void *it) noexcept {
    memplanBufferDestroy(static_cast<MemPlanBuffer *>(it));
  });
  if (onDevice)
    return nb::cast(nb::ndarray<>(memplanBufferDeviceAddress(own), shape.size(),
                                  shape.data(), owner, nullptr, element,
                                  nb::device::cuda::value));
  // NumPy has only its bits.
  if (static_cast<Code>(element.code) == Code::Bfloat)
    element = nb::dtype<uint16_t>();
  return nb::cast(nb::ndarray<nb::numpy>(memplanBufferHostData(own),
                                         shape.size(), shape.data(), owner,
                                         nullptr, element));
}

nb::list Context::call(size_t number, const nb::sequence &given,
                       bool onDevice) {
  const Entry &entry = entries.at(number);
  std::vector<Array> arrays;
  arrays.reserve(entry.arguments.size());
  for (const Value &value : entry.arguments)
    arrays.push_back(accept(value, given[arrays.size()]));
  std::vector<Result> results;
  use([&](MemPlanContext *own) {
    check(memplanContextSelectEntry(own, entry.name));
    std::vector<Buffer> lent;
    lent.reserve(entry.arguments.size());
    for (const Value &value : entry.arguments)
      lent.push_back(bind(lent.size(), value, arrays[lent.size()]));
    check(memplanContextRun(own, nullptr, 0, nullptr));
    check(memplanContextWait(own));
    for (const Value &value : entry.results)
      results.push_back(value.inArgument < 0
                            ? fetch(results.size(), value, onDevice)
                            : Result());
  });
  nb::list returned;
  for (size_t index = 0; index < results.size(); ++index) {
    const Value &value = entry.results[index];
    auto &[buffer, sizes] = results[index];
    returned.append(
        buffer ? toArray(std::move(buffer), sizes, value.element, onDevice)
               : nb::object(given[value.inArgument]));
  }
  return returned;
}

static nb::list describe(const std::vector<Value> &values) {
  nb::list described;
  for (const Value &value : values) {
    nb::list shape;
    for (size_t dim = 0; dim < value.rank; ++dim)
      shape.append(value.shape[dim].size);
    described.append(nb::make_tuple(value.name, getName(value.element), shape));
  }
  return described;
}

void memplan::python::defineContext(nb::module_ &module) {
  using Bytes = nb::ndarray<uint8_t, nb::c_contig, nb::device::cpu>;
  using ConstBytes = nb::ndarray<const uint8_t, nb::c_contig, nb::device::cpu>;
  nb::class_<Context>(module, "Context")
      .def(nb::init<const Executable &, size_t>(), nb::keep_alive<1, 2>())
      .def("call", &Context::call)
      .def("entries",
           [](Context &self) {
             nb::list all;
             for (const Entry &entry : self.entries)
               all.append(nb::make_tuple(entry.name, describe(entry.arguments),
                                         describe(entry.results)));
             return all;
           })
      .def("variables", [](Context &self) { return describe(self.variables); })
      .def("stream",
           [](Context &self) {
             void *stream = nullptr;
             self.use([&](auto *own) { stream = memplanContextStream(own); });
             return reinterpret_cast<uintptr_t>(stream);
           })
      .def("workspace_bytes",
           [](Context &self, const char *entry, std::vector<int64_t> sizes) {
             size_t bytes = 0;
             check(memplanModelWorkspaceBytes(self.model, entry, sizes.data(),
                                              sizes.size(), &bytes));
             return bytes;
           })
      .def("read_state",
           [](Context &self, const char *name, const Bytes &to) {
             self.use([&](auto *own) {
               check(memplanContextReadState(own, name, to.data(), to.size()));
             });
           })
      .def("write_state",
           [](Context &self, const char *name, const ConstBytes &from) {
             self.use([&](auto *own) {
               check(memplanContextWriteState(own, name, from.data(),
                                              from.size()));
             });
           })
      .def("reset_state", [](Context &self) {
        self.use([](auto *own) { check(memplanContextResetState(own)); });
      });
}
