#include "analysis/study.h"

#include <cmath>

#include "base/errors.h"
#include "model/estimates.h"
#include "model/penalised.h"
#include "model/robust.h"
#include "model/summary.h"

namespace linkfit {

Study::Study(const Spec& spec, const DesignSpec& design, const Source& data, const Control& control,
             bool takes_penalty)
    : data_(&data),
      control_(control),
      workers_(std::make_shared<Workers>(control)),
      fitting_([&] {
        if (!takes_penalty) require_no_penalty(spec);
        return Fitting::of(spec, design, data, *workers_);
      }()),
      model_(fitting_->model(fitting_->maximum)),
      result_{.values = {whole_number("nobs", estimates().nobs)},
              .heading = heading_of(*model_),
              .notes = estimates().notes} {
  if (!std::isnan(model_->power) && !spec.power)
    result_.heading.push_back(
        {"Power", fmt::format("held at its estimate, {}", brief(model_->power))});
}

Study Study::as_glm() const {
  Study glm = *this;
  if (is_mixed()) return glm;
  if (FamilyPtr given = family_given_parameters(problem(), maximum())) {
    glm.fitting_ = std::make_shared<Fitting>(*fitting_, std::move(given));
    const std::shared_ptr<ModelState> model = glm.fitting_->model(glm.maximum());
    model->estimates.parameters = estimates().parameters;
    glm.model_ = model;
    const NamedValue& held = estimates().extras.front();
    glm.result_.heading.push_back({"Held", fmt::format("{} at its estimate, {}", held.key,
                                                       brief(std::get<double>(held.value)))});
  }
  return glm;
}

Study Study::by_likelihood() const {
  const Spec& spec = model_->spec;
  if (!model_->is_restricted() && !is_robust(spec)) return *this;
  return {linkfit::by_likelihood(spec), model_->design.spec(), *data_, control_};
}

void Study::share(std::size_t count, const std::function<void(std::size_t, Workers&)>& work) const {
  // Beyond this, a pass keeps every thread busy, and a copy of the rows for each would be dear.
  constexpr double kManyValues = 1e7;
  const double values = problem().rows * static_cast<double>(shape().groups.size());
  if (count < 2 || values > kManyValues || data_->resident() == nullptr) {
    for (std::size_t task = 0; task < count; ++task) work(task, *workers_);
    return;
  }
  workers_->for_each(count, [&](std::size_t task) {
    Workers alone = workers_->alone();
    work(task, alone);
  });
}

void Study::refit_each(std::string_view name, std::size_t count,
                       const std::function<void(std::size_t, const Problem&)>& work) const {
  workers_->begin(name, count);
  share(count, [&](std::size_t task, Workers& own) {
    Pass pass = fitting_->view.pass.plain(own);
    Problem apart = problem().through(fitting_->view.remote ? problem().data : pass);
    const auto refitter = fitting_->refitter(own);
    if (is_mixed()) apart.mixed = &refitter;
    work(task, apart);
    own.advance();
  });
}

Spec by_likelihood(Spec spec) {
  spec.vcov.clear();
  spec.cluster.clear();
  spec.ml = true;
  return spec;
}

void require_likelihood(const Family& family, std::string_view what, std::string_view instead) {
  if (family.traits().has_likelihood) return;
  refuse("This {} model states a mean and a variance but has no likelihood, which {} needs. {}.",
         family.traits().name, what, instead);
}

void require_fixed(const Study& study, std::string_view what, std::string_view instead) {
  if (study.is_mixed())
    refuse("{} takes the rows to be independent, and random effects say that they are not. {}.",
           what, instead);
}

void drop_dispersion_notes(Result& result) {
  std::erase_if(result.notes, [](const Note& note) { return note.code.ends_with("dispersion"); });
}

std::string key_for(Predictor::Role role, std::string_view key) {
  using enum Predictor::Role;
  std::string_view part;
  if (role == zero) part = "zero_";
  if (role == dispersion) part = "dispersion_";
  if (role == threshold) part = "threshold_";
  if (role == constant) part = "parameter_";
  return std::string(part).append(key);
}

void check_draws(int draws, int least) {
  constexpr int kMostDraws = 10'000'000;
  if (draws >= least && draws <= kMostDraws) return;
  refuse("{} draws were asked for. Ask for {} to {}.", draws, least, kMostDraws);
}

}  // namespace linkfit
