// Python's arrays and Arrow streams as sources. What is viewed is kept alive by the source.

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>

#include "bindings.h"
#include "linkfit/table.h"

namespace linkfit::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using Array = nb::ndarray<nb::ro, nb::ndim<1>, nb::device::cpu>;

Storage storage_of(const Array& array) {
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

Table read_arrow(const nb::capsule& capsule, const std::vector<std::string>& ordered) {
  auto* stream = static_cast<ArrowArrayStream*>(capsule.data("arrow_array_stream"));
  const nb::gil_scoped_release release;
  const Table table = from_arrow(stream);
  std::vector<Field> fields = table.fields();
  for (Field& field : fields) field.ordered |= std::ranges::count(ordered, field.name) > 0;
  return {std::move(fields), table.batches()};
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

}  // namespace

void bind_sources(nb::module_& module) {
  const nb::class_<Source> source(module, "Source");
  nb::class_<Batches, Source>(module, "Batches").def(nb::init<const Table&, nb::callable>());
  nb::class_<Table, Source>(module, "Table")
      .def(nb::init<>())
      .def_static("from_arrow", read_arrow)
      .def_prop_ro("names",
                   [](const Table& table) {
                     std::vector<std::string> names;
                     std::ranges::transform(table.fields(), std::back_inserter(names),
                                            &Field::name);
                     return names;
                   })
      .def("add_numbers", [](Table& table, std::string name,
                             const Array& values) { add(table, {std::move(name)}, values); })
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
