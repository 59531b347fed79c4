// Python's arrays and Arrow streams as sources. What is viewed is kept alive by the source.

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>

#include "bindings.h"
#include "linkfit/arrow_abi.h"
#include "linkfit/cluster.h"
#include "linkfit/spill.h"

namespace linkfit::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using Array = nb::ndarray<nb::ro, nb::ndim<1>, nb::device::cpu>;

template <class... Traits>
Storage storage_of(const nb::ndarray<Traits...>& array) {
  using enum nb::dlpack::dtype_code;
  const auto code = static_cast<nb::dlpack::dtype_code>(array.dtype().code);
  const int width = std::countr_zero(array.dtype().bits / 8U);  // 0 to 3
  if (code == Float && (width == 2 || width == 3))
    return width == 3 ? Storage::float64 : Storage::float32;
  if (code != Int && code != UInt && code != Bool)
    throw nb::type_error("The array has no plain numbers.");
  return static_cast<Storage>(static_cast<int>(code == Int ? Storage::int8 : Storage::uint8) +
                              width);
}

void add(Table& table, Field field, const Array& array, std::optional<Labels> labels = {}) {
  const std::int64_t stride = array.size() > 1 ? array.stride(0) : 1;
  if (stride < 0 || (stride != 1 && field.kind != Kind::number))
    throw nb::type_error("The array is not contiguous.");
  Column column{.storage = storage_of(array),
                .values = array.data(),
                .stride = static_cast<std::size_t>(stride)};
  if (labels) column.labels = std::make_shared<const Labels>(std::move(*labels));
  table.append(std::move(field), std::move(column), array.size(), std::make_shared<Array>(array));
}

/// Views the columns `chosen` of a matrix, whose strides are not negative.
void add_matrix(Table& table, const std::vector<std::string>& names,
                const std::vector<std::size_t>& chosen,
                const nb::ndarray<nb::ro, nb::ndim<2>, nb::device::cpu>& matrix) {
  if (matrix.stride(0) < 0 || matrix.stride(1) < 0) throw nb::type_error("The matrix is reversed.");
  const auto owner = std::make_shared<std::decay_t<decltype(matrix)>>(matrix);
  const auto stride = static_cast<std::size_t>(matrix.shape(0) > 1 ? matrix.stride(0) : 1);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (chosen.at(i) >= matrix.shape(1)) throw nb::index_error();
    const char* first = static_cast<const char*>(matrix.data()) +
                        (chosen[i] * matrix.stride(1) * matrix.itemsize());
    table.append({names[i]}, {.storage = storage_of(matrix), .values = first, .stride = stride},
                 matrix.shape(0), i == 0 ? owner : nullptr);
  }
}

template <class T>
using Plain = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// The same for a matrix in compressed sparse columns.
void add_sparse(Table& table, const std::vector<std::string>& names,
                const std::vector<std::size_t>& chosen, std::size_t rows,
                const std::vector<std::size_t>& starts, const Plain<std::int32_t>& at,
                const Plain<double>& values) {
  const auto owner = std::make_shared<std::pair<Plain<std::int32_t>, Plain<double>>>(at, values);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::size_t first = starts.at(chosen.at(i));
    const std::size_t end = starts.at(chosen[i] + 1);
    if (first > end || end > std::min(at.size(), values.size())) throw nb::index_error();
    table.add_sparse(names[i], rows, {at.data() + first, end - first},
                     {values.data() + first, end - first}, i == 0 ? owner : nullptr);
  }
}

/// Stands before a stream. It marks the enums as ordered, which a spill must know from the start,
/// and looks for Ctrl-C between batches.
struct Relay {
  static Relay& of(ArrowArrayStream* self) { return *static_cast<Relay*>(self->private_data); }

  static int get_schema(ArrowArrayStream* self, ArrowSchema* schema) {
    const Relay& relay = of(self);
    if (const int error = relay.inner.get_schema(&relay.inner, schema)) return error;
    for (ArrowSchema* child : std::span(schema->children, schema->n_children)) {
      if (child->name != nullptr && std::ranges::contains(relay.ordered, child->name))
        child->flags |= ARROW_FLAG_DICTIONARY_ORDERED;
    }
    return 0;
  }
  static int get_next(ArrowArrayStream* self, ArrowArray* array) {
    if (const nb::gil_scoped_acquire acquire; PyErr_CheckSignals() != 0) throw nb::python_error();
    return of(self).inner.get_next(&of(self).inner, array);
  }
  static const char* get_last_error(ArrowArrayStream* self) {
    return of(self).inner.get_last_error(&of(self).inner);
  }
  static void release(ArrowArrayStream* self) {
    of(self).inner.release(&of(self).inner);
    self->release = nullptr;
  }

  ArrowArrayStream& inner;
  const std::vector<std::string>& ordered;
};

/// Without `memory`, nothing is spilled.
Table read_arrow(const nb::capsule& capsule, const std::vector<std::string>& ordered,
                 const std::optional<std::string>& memory) {
  Relay relay{*static_cast<ArrowArrayStream*>(capsule.data("arrow_array_stream")), ordered};
  ArrowArrayStream stream{Relay::get_schema, Relay::get_next, Relay::get_last_error,
                          relay.inner.release != nullptr ? Relay::release : nullptr, &relay};
  const nb::gil_scoped_release release;
  if (!memory) return from_arrow(&stream);
  Spill spill(*memory);
  return from_arrow(&stream, spill);
}

/// Rows that a Python function yields anew for each pass, a table at a time.
class Batches final : public Source {
 public:
  Batches(const Table& first, nb::callable tables)
      : fields_(first.fields()), tables_(std::move(tables)) {}

  [[nodiscard]] const std::vector<Field>& fields() const override { return fields_; }
  void scan(const std::function<void(const Batch&)>& visit) const override {
    const nb::gil_scoped_acquire acquire;
    for (const nb::handle each : tables_()) {
      const Table& table = nb::cast<const Table&>(each);
      const nb::gil_scoped_release release;
      table.scan(visit);
    }
  }

 private:
  std::vector<Field> fields_;
  nb::callable tables_;
};

/// Partitions behind a Python function, which gives two more: one to exchange a message for the
/// answers, and one to call at the end.
class HostedCluster final : public Cluster {
 public:
  explicit HostedCluster(nb::callable open) : open_(std::move(open)) {}

  [[nodiscard]] Exchange connect() const override {
    const nb::gil_scoped_acquire acquire;
    const std::shared_ptr<PyObject> functions(open_().release().ptr(), close);
    return [functions](const std::string& message) {
      const nb::gil_scoped_acquire again;
      const nb::bytes sent(message.data(), message.size());
      std::vector<std::string> replies;
      for (const nb::handle each : nb::handle(functions.get())[0](sent)) {
        const auto reply = nb::cast<nb::bytes>(each);
        replies.emplace_back(reply.c_str(), reply.size());
      }
      return replies;
    };
  }

 private:
  static void close(PyObject* functions) {
    const nb::gil_scoped_acquire acquire;
    const nb::error_scope pending;  // Ctrl-C may be on its way up
    try {
      const nb::object owned = nb::steal(functions);
      owned[1]();
    } catch (nb::python_error& error) {
      error.discard_as_unraisable("freeing a cluster's partitions");
    }
  }

  nb::callable open_;
};

nb::bytes answer(const Partition& partition, const nb::bytes& message) {
  const std::string_view bytes(message.c_str(), message.size());
  std::string reply;
  {
    const nb::gil_scoped_release release;
    reply = partition.answer(bytes);
  }
  return nb::bytes(reply.data(), reply.size());
}

}  // namespace

void bind_sources(nb::module_& module) {
  module.def("check_memory", [](const std::string& memory) { const Spill spill(memory); });
  const nb::class_<Source> source(module, "Source");
  nb::class_<Batches, Source>(module, "Batches").def(nb::init<const Table&, nb::callable>());
  nb::class_<HostedCluster, Source>(module, "Cluster").def(nb::init<nb::callable>());
  nb::class_<Partition>(module, "Partition")
      .def(nb::init<Table, std::size_t>())
      .def("answer", answer);
  nb::class_<Table, Source>(module, "Table")
      .def(nb::init<>())
      .def_static("from_arrow", read_arrow, "stream"_a, "ordered"_a, "memory"_a = nb::none())
      .def_prop_ro("names",
                   [](const Table& table) {
                     std::vector<std::string> names;
                     std::ranges::transform(table.fields(), std::back_inserter(names),
                                            &Field::name);
                     return names;
                   })
      .def("add_numbers", [](Table& table, std::string name,
                             const Array& values) { add(table, {std::move(name)}, values); })
      .def("add_matrix", add_matrix)
      .def("add_sparse", add_sparse)
      .def("add_logical",
           [](Table& table, std::string name, const Array& values) {
             add(table, {std::move(name), Kind::logical}, values);
           })
      .def(
          "add_text",
          [](Table& table, std::string name, const Array& codes, Labels labels, bool ordered,
             std::string doubt) {
            add(table, {std::move(name), Kind::text, ordered, std::move(doubt)}, codes,
                std::move(labels));
          },
          "name"_a, "codes"_a, "labels"_a, "ordered"_a = false, "doubt"_a = "");
}

}  // namespace linkfit::python
