// linkfit._core: the core's named API, as it is. The package around it is what users see.

#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bindings.h"
#include "linkfit/linkfit.h"

namespace linkfit::python {
namespace {

namespace nb = nanobind;
using Numbers = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

/// None is an argument that is not given.
Arguments arguments_from(const nb::dict& given) {
  Arguments arguments;
  for (const auto [key, value] : given) {
    if (value.is_none()) continue;
    auto& [name, argument] = arguments.emplace_back(nb::cast<std::string>(key), false);
    if (!nb::try_cast(value, argument))
      throw InputError("`" + name +
                       "` takes a text, a number or a list of them. Give it one of those.");
  }
  return arguments;
}

/// Runs the work without the GIL, which it takes back now and then to look for Ctrl-C.
template <class Work>
auto watched(int threads, Work work) {
  const auto watch = [](const Progress& /*progress*/) {
    const nb::gil_scoped_acquire acquire;
    return PyErr_CheckSignals() == 0;
  };
  try {
    const nb::gil_scoped_release release;
    return work(Control{threads, watch});
  } catch (const Interrupted&) {
    throw nb::python_error();  // which the signal's handler has raised
  }
}

template <class Kind>
void translate(const char* name) {
  // The class is never released, as a translator is never removed.
  PyObject* const type =
      nb::object(nb::module_::import_("linkfit._errors").attr(name)).release().ptr();
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* own) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Kind& error) {
          PyErr_SetString(static_cast<PyObject*>(own), with_keywords(error.what()).c_str());
        }
      },
      type);
}

std::vector<std::string> names_of(const std::vector<Field>& fields) {
  std::vector<std::string> names;
  std::ranges::transform(fields, std::back_inserter(names), &Field::name);
  return names;
}

auto means_at(const Model& model, const Numbers& predictors, const Numbers& drifts) {
  auto means = std::make_unique<std::vector<double>>(
      model.means_at({predictors.data(), predictors.size()}, {drifts.data(), drifts.size()}));
  const nb::capsule owner(
      means.get(), [](void* own) noexcept { delete static_cast<std::vector<double>*>(own); });
  std::vector<double>& held = *means.release();
  return nb::ndarray<nb::numpy, double>(held.data(), {held.size()}, owner);
}

/// What a model and a posterior have in common.
template <class Fitted>
nb::class_<Fitted> bind_questions(nb::module_& module, const char* name) {
  return nb::class_<Fitted>(module, name)
      .def("ask",
           [](const Fitted& fitted, std::string_view question, const Source& data,
              const nb::dict& given, int threads) {
             const Arguments arguments = arguments_from(given);
             return watched(threads, [&](const Control& control) {
               return ask(question, fitted, data, arguments, control);
             });
           })
      .def_prop_ro("spec", &Fitted::spec, nb::rv_policy::copy)
      .def("inputs", [](const Fitted& fitted,
                        const std::string& groups) { return names_of(fitted.inputs(groups)); })
      .def("simulation_inputs", [](const Fitted& fitted, const std::string& groups) {
        return names_of(fitted.simulation_inputs(groups));
      });
}

void bind_model(nb::module_& module) {
  nb::class_<Spec>(module, "Spec")
      .def(nb::init<>())
      .def("with_arguments",
           [](const Spec& spec, const nb::dict& given) {
             return spec_of(arguments_from(given), spec);
           })
      .def_prop_ro("arguments", arguments_of)
      .def("columns_used", [](const Spec& spec, const std::vector<std::string>& available) {
        return columns_used(spec, available);
      });
  nb::class_<Coefficient>(module, "Coefficient")
      .def_ro("term", &Coefficient::term)
      .def_ro("estimate", &Coefficient::estimate)
      .def_ro("std_error", &Coefficient::std_error);
  nb::class_<LinearTerm>(module, "LinearTerm")
      .def_ro("name", &LinearTerm::name)
      .def_ro("predictor", &LinearTerm::predictor)
      .def_ro("coefficient", &LinearTerm::coefficient)
      .def_ro("drift", &LinearTerm::drift);
  bind_questions<Model>(module, "Model")
      .def_static("fit",
                  [](const Spec& spec, const Source& data, int threads) {
                    return watched(
                        threads, [&](const Control& control) { return fit(spec, data, control); });
                  })
      .def_static("load", &Model::load)
      .def("save", &Model::save)
      .def_prop_ro("notes", [](const Model& model) { return model.estimates().notes; })
      .def_prop_ro("coefficients", &Model::coefficients)
      .def_prop_ro("linear_terms", &Model::linear_terms)
      .def("means_at", means_at);
  module.def("suggest",
             [](const Spec& spec, const Source& data, const nb::dict& given, int threads) {
               const Arguments arguments = arguments_from(given);
               return watched(threads, [&](const Control& control) {
                 return ask_for_family(spec, data, arguments, control);
               });
             });
  module.def("compare_models", [](const std::vector<Model>& models) { return compare(models); });
  module.def("compare_models", [](const std::vector<Model>& models, const Source& data,
                                  int threads) {
    return watched(threads, [&](const Control& control) { return compare(models, data, control); });
  });
  module.def("compare_specs", [](const std::vector<Spec>& specs, const Source& data, int threads) {
    return watched(threads, [&](const Control& control) { return compare(specs, data, control); });
  });
}

void bind_many(nb::module_& module) {
  nb::class_<ManyOptions>(module, "ManyOptions")
      .def(nb::init<std::string, std::vector<std::string>>())
      .def("columns_used", [](const ManyOptions& options, const Spec& spec,
                              const std::vector<std::string>& available) {
        return columns_used(spec, options, available);
      });
  nb::class_<Models>(module, "Models")
      .def_static(
          "fit",
          [](const Spec& spec, const Source& data, const ManyOptions& options, int threads) {
            return watched(threads, [&](const Control& control) {
              return fit_many(spec, data, options, control);
            });
          },
          nb::keep_alive<0, 2>())  // the members may view the data
      .def("summary",
           [](const Models& models, bool exponentiate, double level, int threads) {
             SummaryOptions options;
             options.exponentiate = exponentiate;
             options.level = level;
             return watched(threads, [&](const Control& control) {
               return with_keywords(models.summary(options, control));
             });
           })
      .def("overview",
           [](const Models& models, int threads) {
             return watched(threads, [&](const Control& control) {
               return with_keywords(models.overview({}, control));
             });
           })
      .def_prop_ro("names",
                   [](const Models& models) {
                     std::vector<std::string> names;
                     std::ranges::transform(models.members, std::back_inserter(names),
                                            &Models::Member::name);
                     return names;
                   })
      .def_prop_ro("errors",
                   [](const Models& models) {
                     nb::dict errors;
                     for (const Models::Member& member : models.members) {
                       if (!member.model)
                         errors[nb::cast(member.name)] = with_keywords(member.error);
                     }
                     return errors;
                   })
      .def("model", [](const Models& models, std::size_t i) { return models.members.at(i).model; })
      .def(
          "data", [](const Models& models, std::size_t i) { return &models.members.at(i).data; },
          nb::rv_policy::reference_internal);
}

void bind_path(nb::module_& module) {
  nb::class_<Path>(module, "Path")
      .def_static("fit",
                  [](const Spec& spec, const Source& data, const nb::dict& given, int threads) {
                    const Arguments arguments = arguments_from(given);
                    return watched(threads, [&](const Control& control) {
                      return ask_for_path(spec, data, arguments, control);
                    });
                  })
      .def_prop_ro("terms", &Path::terms)
      .def_prop_ro(
          "notes",
          [](const Path& own) { return with_keywords(Result{.notes = own.notes()}).notes; })
      .def("summary", [](const Path& own) { return with_keywords(own.summary()); })
      .def("plot", [](const Path& own) { return tabulate(plot(own)); })
      .def("model", &Path::model, nb::arg().none());
}

void bind_posterior(nb::module_& module) {
  bind_questions<Posterior>(module, "Posterior")
      .def_static("sample",
                  [](const Spec& spec, const Source& data, const nb::dict& given, int threads) {
                    const Arguments arguments = arguments_from(given);
                    return watched(threads, [&](const Control& control) {
                      return ask_for_posterior(spec, data, arguments, control);
                    });
                  })
      .def_prop_ro("notes", [](const Posterior& posterior) { return posterior.summary().notes; });
  module.def("compare_posteriors",
             [](const std::vector<Posterior>& posteriors, const Source& data, int threads) {
               return watched(threads, [&](const Control& control) {
                 return compare(posteriors, data, control);
               });
             });
}

}  // namespace
}  // namespace linkfit::python

NB_MODULE(_core, module) {  // NOLINT
  using namespace linkfit;
  python::translate<InputError>("InputError");
  python::translate<FitError>("FitError");
  python::bind_sources(module);
  python::bind_results(module);
  python::bind_model(module);
  python::bind_many(module);
  python::bind_path(module);
  python::bind_posterior(module);
  module.attr("version") = version();
  module.attr("families") = family_names();
  module.attr("links") = link_names();
}
