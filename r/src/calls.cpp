// What R calls: the core's named API, as it is.

#include <R_ext/Visibility.h>

#include <algorithm>
#include <cpp11/declarations.hpp>
#include <exception>

#include "convert.h"
#include "handle.h"
#include "texts.h"

namespace linkfit::r {
namespace {

using namespace cpp11::literals;

/// Runs the work, and turns what it throws into R's conditions.
template <class Work>
SEXP guarded(Work work) {
  BEGIN_CPP11
  const auto signal = [](const char* kind, const Error& error) {
    cpp11::package("linkfit")["abort"](with_keywords(error.what()), "class"_nm = kind);
  };
  try {
    return work();
  } catch (const InputError& error) {
    signal("linkfit_input_error", error);
  } catch (const FitError& error) {
    signal("linkfit_fit_error", error);
  }
  END_CPP11
}

/// An interrupt goes on its way once the core's threads have stopped.
template <class Work>
auto watched(SEXP threads, Work work) {
  std::exception_ptr interrupt;
  const auto watch = [&](const Progress& /*progress*/) {
    try {
      cpp11::check_user_interrupt();
    } catch (...) {
      interrupt = std::current_exception();
    }
    return !interrupt;
  };
  try {
    return work(Control{cpp11::as_cpp<int>(threads), watch});
  } catch (const Interrupted&) {
    std::rethrow_exception(interrupt);
  }
}

/// What a fit holds from the start, under `glm`'s names.
SEXP described(const Model& model) {
  std::vector<std::string> terms;
  std::vector<double> estimates;
  for (Coefficient& coefficient : model.coefficients()) {
    terms.push_back(std::move(coefficient.term));
    estimates.push_back(coefficient.estimate);
  }
  cpp11::writable::doubles coefficients = to_r(estimates);
  coefficients.names() = terms;
  const Estimates& fit = model.estimates();
  const auto number = [](double x) { return std::isnan(x) ? NA_REAL : x; };
  return cpp11::writable::list(
      {"coefficients"_nm = coefficients, "deviance"_nm = number(fit.deviance),
       "null.deviance"_nm = number(fit.null_deviance), "df.residual"_nm = fit.df_residual,
       "df.null"_nm = number(fit.df_null), "aic"_nm = number(fit.aic), "iter"_nm = fit.iterations,
       "notes"_nm = to_r(fit.notes), "core"_nm = handle_of(model)});
}

SEXP call_fit(SEXP arguments, SEXP coding, SEXP columns, SEXP threads) {
  return guarded([&] {
    const Spec spec = spec_from(arguments, coding);
    const Table table = table_of(columns);
    return described(
        watched(threads, [&](const Control& control) { return fit(spec, table, control); }));
  });
}

/// A fit of the model's spec, with the arguments put over it.
SEXP call_refit(SEXP handle, SEXP arguments, SEXP columns, SEXP threads) {
  return guarded([&] {
    const Spec spec = spec_of(arguments_from(arguments), model_of(handle).spec());
    const Table table = table_of(columns);
    return described(
        watched(threads, [&](const Control& control) { return fit(spec, table, control); }));
  });
}

/// The summary of many models. R keeps none of them, and fits any that it is asked for again.
SEXP call_many(SEXP arguments, SEXP coding, SEXP columns, SEXP threads, SEXP by, SEXP responses) {
  return guarded([&]() -> SEXP {
    const Spec spec = spec_from(arguments, coding);
    const Table table = table_of(columns);
    const ManyOptions options{cpp11::as_cpp<std::string>(by),
                              cpp11::as_cpp<std::vector<std::string>>(responses)};
    const auto summarize = [&](const Control& control) {
      return fit_many(spec, table, options, control).overview({}, control);
    };
    return to_r(with_keywords(watched(threads, summarize)), true);
  });
}

/// A path's summary and terms, with its figure and its chosen model where it has them.
SEXP call_path(SEXP arguments, SEXP coding, SEXP columns, SEXP threads, SEXP given) {
  return guarded([&]() -> SEXP {
    const Spec spec = spec_from(arguments, coding);
    const Table table = table_of(columns);
    const Arguments options = arguments_from(given);
    const Path fits = watched(threads, [&](const Control& control) {
      return ask_for_path(spec, table, options, control);
    });
    cpp11::writable::list all(
        {"summary"_nm = to_r(fits.summary(), true), "terms"_nm = fits.terms()});
    if (fits.chosen()) all.push_back("model"_nm = described(fits.model()));
    const auto is_drawn = [](const PathStep& step) { return step.lambda > 0; };
    if (std::ranges::count_if(fits.steps(), is_drawn) > 1)
      all.push_back("figure"_nm = to_r(tabulate(plot(fits)), false));
    return all;
  });
}

SEXP call_sample(SEXP arguments, SEXP coding, SEXP columns, SEXP threads, SEXP given) {
  return guarded([&] {
    const Spec spec = spec_from(arguments, coding);
    const Table table = table_of(columns);
    const Arguments options = arguments_from(given);
    return handle_of(watched(threads, [&](const Control& control) {
      return ask_for_posterior(spec, table, options, control);
    }));
  });
}

SEXP call_has_draws(SEXP handle) {
  return guarded([&] { return cpp11::as_sexp(posterior_of(handle) != nullptr); });
}

/// Does the work on the posterior or the model that the handle has.
template <class Work>
auto with_either(SEXP handle, Work work) {
  const Posterior* posterior = posterior_of(handle);
  return posterior != nullptr ? work(*posterior) : work(model_of(handle));
}

SEXP call_ask(SEXP handle, SEXP question, SEXP columns, SEXP given, SEXP threads, SEXP printed) {
  return guarded([&]() -> SEXP {
    const auto name = cpp11::as_cpp<std::string>(question);
    const Table table = table_of(columns);
    const Arguments arguments = arguments_from(given);
    const auto answer = [&](const Control& control) {
      return with_either(
          handle, [&](const auto& own) { return ask(name, own, table, arguments, control); });
    };
    return to_r(watched(threads, answer), cpp11::as_cpp<bool>(printed));
  });
}

SEXP call_suggest(SEXP arguments, SEXP coding, SEXP columns, SEXP threads, SEXP given) {
  return guarded([&]() -> SEXP {
    const Spec spec = spec_from(arguments, coding);
    const Table table = table_of(columns);
    const Arguments options = arguments_from(given);
    return to_r(watched(threads,
                        [&](const Control& control) {
                          return ask_for_family(spec, table, options, control);
                        }),
                true);
  });
}

/// With columns, the models are refitted where they need it.
SEXP call_compare(SEXP handles, SEXP columns, SEXP threads) {
  return guarded([&]() -> SEXP {
    std::vector<Model> models;
    for (const SEXP handle : cpp11::list(handles)) models.push_back(model_of(handle));
    if (Rf_isNull(columns) != 0) return to_r(with_keywords(compare(models)), true);
    const Table table = table_of(columns);
    return to_r(
        with_keywords(watched(
            threads, [&](const Control& control) { return compare(models, table, control); })),
        true);
  });
}

SEXP call_compare_posteriors(SEXP handles, SEXP columns, SEXP threads) {
  return guarded([&]() -> SEXP {
    std::vector<Posterior> posteriors;
    for (const SEXP handle : cpp11::list(handles)) posteriors.push_back(*posterior_of(handle));
    const Table table = table_of(columns);
    const auto rank = [&](const Control& control) { return compare(posteriors, table, control); };
    return to_r(with_keywords(watched(threads, rank)), true);
  });
}

SEXP call_save(SEXP handle) {
  return guarded([&] { return cpp11::as_sexp(model_of(handle).save()); });
}

SEXP call_load(SEXP text) {
  return guarded([&] { return described(Model::load(cpp11::as_cpp<std::string>(text))); });
}

SEXP call_inputs(SEXP handle, SEXP to_draw, SEXP groups) {
  return guarded([&] {
    const std::string which = Rf_isNull(groups) != 0 ? "" : cpp11::as_cpp<std::string>(groups);
    const auto inputs = [&](const auto& own) {
      return cpp11::as_cpp<bool>(to_draw) ? own.simulation_inputs(which) : own.inputs(which);
    };
    std::vector<std::string> names;
    for (const Field& field : with_either(handle, inputs)) names.push_back(field.name);
    return cpp11::as_sexp(names);
  });
}

SEXP call_understands(SEXP expression, SEXP columns) {
  return guarded([&] {
    return cpp11::as_sexp(
        understands(cpp11::as_cpp<std::string>(expression), table_of(columns).fields()));
  });
}

/// Whether every column goes to the core as it is, and with its usual coding.
SEXP call_all_plain(SEXP columns) {
  return guarded([&] {
    for (const SEXP column : cpp11::list(columns)) {
      const bool numbers =
          TYPEOF(column) == REALSXP || TYPEOF(column) == INTSXP || TYPEOF(column) == LGLSXP;
      const bool plain = Rf_isFactor(column) != 0
                             ? Rf_inherits(column, "ordered") == 0 &&
                                   Rf_isNull(Rf_getAttrib(column, Rf_install("contrasts"))) != 0
                             : numbers && Rf_isObject(column) == 0 && Rf_isArray(column) == 0;
      if (!plain) return cpp11::as_sexp(false);
    }
    return cpp11::as_sexp(true);
  });
}

template <class... Parameters>
R_CallMethodDef entry(const char* name, SEXP (*function)(Parameters...)) {
  return {name, reinterpret_cast<DL_FUNC>(reinterpret_cast<void (*)()>(function)),
          sizeof...(Parameters)};
}

}  // namespace
}  // namespace linkfit::r

extern "C" attribute_visible void R_init_linkfit(
    DllInfo* library) {  // NOLINT(readability-identifier-naming)
  using namespace linkfit::r;
  static const R_CallMethodDef kEntries[] = {entry("fit", call_fit),
                                             entry("refit", call_refit),
                                             entry("many", call_many),
                                             entry("path", call_path),
                                             entry("sample", call_sample),
                                             entry("has_draws", call_has_draws),
                                             entry("ask", call_ask),
                                             entry("suggest", call_suggest),
                                             entry("compare", call_compare),
                                             entry("compare_posteriors", call_compare_posteriors),
                                             entry("save", call_save),
                                             entry("load", call_load),
                                             entry("inputs", call_inputs),
                                             entry("understands", call_understands),
                                             entry("all_plain", call_all_plain),
                                             {nullptr, nullptr, 0}};
  R_registerRoutines(library, nullptr, kEntries, nullptr, nullptr);
  R_useDynamicSymbols(library, FALSE);
  register_handles(library);
  register_texts(library);
}
