#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <cmath>
#include <sstream>

#include "bindings.h"
#include "linkfit/named.h"

namespace linkfit::python {
namespace {

namespace nb = nanobind;

/// Numbers stay in the result, which their arrays keep alive.
nb::dict tables_of(nb::pointer_and_handle<Result> result) {
  nb::dict tables;
  for (ResultTable& table : result.p->tables) {
    nb::dict columns;
    for (ResultColumn& column : table.columns) {
      auto* numbers = std::get_if<std::vector<double>>(&column.cells);
      if (column.style == ResultColumn::Style::verdict) {
        nb::list verdicts;
        for (const double verdict : *numbers)
          verdicts.append(std::isnan(verdict) ? nb::none() : nb::cast(verdict != 0));
        columns[nb::cast(column.key)] = verdicts;
        continue;
      }
      columns[nb::cast(column.key)] = numbers != nullptr
                                          ? nb::ndarray<nb::numpy, double, nb::ndim<1>>(
                                                numbers->data(), {numbers->size()}, result.h)
                                                .cast()
                                          : nb::cast(column.cells);
    }
    tables[nb::cast(table.key)] = columns;
  }
  return tables;
}

nb::dict values_of(const Result& result) {
  nb::dict values;
  for (const auto& [key, value] : result.values) values[nb::cast(key)] = value;
  return values;
}

std::string text_of(const Result& result, const std::string& format) {
  std::ostringstream text;
  write(text, result, format_named(format));
  return std::move(text).str();
}

}  // namespace

void bind_results(nb::module_& module) {
  nb::class_<Note>(module, "Note")
      .def_ro("code", &Note::code)
      .def_prop_ro("message", [](const Note& note) { return with_keywords(note.message); });
  nb::class_<Result>(module, "Result")
      .def_prop_ro("values", values_of)
      .def_prop_ro("tables", tables_of)
      .def_ro("notes", &Result::notes, nb::rv_policy::copy)
      .def("text", text_of);
}

}  // namespace linkfit::python
