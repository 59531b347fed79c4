#include "base/errors.h"
#include "family/registry.h"
#include "model/estimates.h"
#include "model/notes.h"
#include "model/response.h"
#include "model/state.h"
#include "pass/pass.h"
#include "solve/maximise.h"

namespace linkfit {
namespace {

DesignSpec design_spec(const Spec& spec) {
  return {{spec.formula}, spec.weights, spec.freq, spec.offset, spec.exposure, spec.where};
}

Model fit_design(const Spec& spec, const FamilyPtr& family, const LearntDesign& learnt,
                 Workers& workers) {
  auto state = std::make_shared<ModelState>(spec, learnt.design, family);
  const Layout& layout = state->design.layout();
  const ResponseCoding coding = code_response(spec, layout, *family);
  Pass pass(learnt.frames, state->shape, *family, coding.value_of_level, workers);
  const ResponseSummary response = pass.evaluate({.ask = Ask::response}).response;
  check_support(layout, *family, response);

  const Problem problem{pass, state->shape, *family, response,
                        static_cast<double>(learnt.rows.kept)};
  Maximum maximum = maximise(problem);
  state->estimates = estimates_of(problem, maximum);
  state->estimates.notes = notes_on(spec, problem, maximum, learnt.rows, state->estimates);
  state->basis = std::move(maximum.point.basis);
  state->coefficients = std::move(maximum.point.coefficients);
  state->factor = std::move(maximum.factor);
  state->covariance = std::move(maximum.covariance);
  state->unestimable = generic_sum(maximum.aliases);
  state->success = coding.success;
  state->fingerprint = response.fingerprint;
  return Model(std::move(state));
}

}  // namespace

Model fit(const Spec& spec, const Source& data, const Control& control) {
  const FamilyPtr family = make_family(spec);
  const DesignSpec text = design_spec(spec);
  Workers workers(control.threads);
  {
    const LearntDesign learnt = Design::learn(text, data, Design::Check::on_trust, workers);
    try {
      return fit_design(spec, family, learnt, workers);
    } catch (const Error&) {
      // The cause may be a missing value that was not looked for.
      if (!learnt.rows.unchecked) throw;
    }
  }
  return fit_design(spec, family, Design::learn(text, data, Design::Check::always, workers),
                    workers);
}

std::vector<std::string> columns_used(const Spec& spec, const std::vector<std::string>& available) {
  make_family(spec);  // a slip in the options shows before a large file is read
  return columns_used(design_spec(spec), available);
}

}  // namespace linkfit
