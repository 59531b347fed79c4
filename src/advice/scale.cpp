#include "advice/scale.h"

#include <fmt/format.h>

#include <cmath>

#include "family/registry.h"
#include "model/question.h"

namespace linkfit {
namespace {

/// "that Alive is 1", "of a success".
std::string event_of(const ModelState& model) {
  const ResponseLayout& response = model.design.layout().response;
  if (model.success == "TRUE")
    return "that " + response.name + (!response.name.contains(' ') ? " is TRUE" : "");
  if (!model.success.empty()) return fmt::format("that {} is {}", response.name, model.success);
  if (response.form == ResponseLayout::Form::pair) return "of a success";
  const bool whole = response.form == ResponseLayout::Form::number && response.weights < 0 &&
                     !std::ranges::contains(model.estimates.notes, "non_integer", &Note::code) &&
                     model.family->traits().name == "binomial";
  return whole ? fmt::format("that {} is 1", response.name)
               : fmt::format("of a success in {}", response.name);
}

/// `x` for `log(x)`, and "" for anything else.
std::string logged_in(const std::string& name) {
  return name.starts_with("log(") && name.find_first_of(",)") == name.size() - 1
             ? name.substr(4, name.size() - 5)
             : "";
}

/// What a single offset is the log of, under the log link; or else "".
std::string exposure_of(const ModelState& model) {
  const std::vector<std::string> offsets = model.design.outline().main_offsets;
  if (offsets.size() != 1 || model.family->link().name() != "log" ||
      model.family->traits().support.type == Support::Type::proportion)
    return "";
  return model.spec.exposure.empty() ? logged_in(offsets[0]) : model.spec.exposure;
}

std::string mean_at_any_offset(const ModelState& model) {
  const ResponseLayout& response = model.design.layout().response;
  if (model.family->traits().support.type == Support::Type::proportion)
    return "the chance " + event_of(model);
  const std::string exposure = exposure_of(model);
  return (response.form == ResponseLayout::Form::survival ? "the mean time"
                                                          : "the mean of " + response.name) +
         (exposure.empty() ? "" : " per unit of " + exposure);
}

void of_main(const ModelState& model, const Predictor& predictor, Scale& scale) {
  const Family::Traits& traits = model.family->traits();
  const std::string& link = model.family->link().name();
  const std::string& name = model.design.layout().response.name;
  const bool chances = traits.support.type == Support::Type::proportion;
  std::string mean = mean_at_any_offset(model);
  std::string odds =
      chances ? "the odds " + event_of(model) : fmt::format("the odds of the mean of {}", name);
  if (traits.ordered) {
    std::tie(mean, odds) =
        std::pair("the chance of a lower " + name, "the odds of a higher " + name);
    scale.sign = link == "logit" ? 1 : -1;
  } else if (traits.support.type == Support::Type::classes) {
    odds = fmt::format("the odds that {} is {} rather than {}", name, predictor.label,
                       classes_of(model)[0]);
  } else if (!model.spec.hurdle.empty() && traits.support.type != Support::Type::count) {
    Spec above_zero = model.spec;
    above_zero.hurdle.clear();
    if (!make_family(above_zero)->traits().link_gives_mean) mean = "the typical " + name;
    mean += " where it is above zero";
  } else if (traits.has(Predictor::Role::zero)) {
    mean += model.spec.hurdle.empty() ? ", apart from its extra zeros,"
                                      : ", before its zeros are cut off,";
  } else if (traits.takes_censoring) {
    mean = model.design.layout().response.form == ResponseLayout::Form::survival
               ? "the typical time"
               : "the typical " + name;
  }
  if (link == "logit" || link == "log") {
    scale.quantity = link == "log" ? mean : odds;
  } else if (link == "cloglog" && chances) {
    scale.quantity = "the hazard " + event_of(model);
  } else if (link == "identity" && !logged_in(name).empty()) {
    scale.quantity = "the geometric mean of " + logged_in(name);
  } else {
    scale.multiplies = false;
    scale.quantity = link == "identity"
                         ? mean
                         : fmt::format("the {} of {}", link == "sqrt" ? "square root" : link, mean);
  }
}

}  // namespace

Scale::Scale(const ModelState& model, std::size_t predictor) {
  const Predictor& own = model.family->traits().predictors[predictor];
  // The labels are "log-odds of ..." and "log of ...".
  if (own.role == Predictor::Role::zero) quantity = "the " + own.label.substr(4);
  if (own.role == Predictor::Role::dispersion)
    quantity = own.label.substr(7) + ", the spread's parameter,";
  if (own.role == Predictor::Role::main) of_main(model, own, *this);
}

double Scale::shown(double coefficient) const {
  return multiplies ? std::exp(sign * coefficient) : sign * coefficient;
}

std::string Scale::change_by(double coefficient) const {
  if (!multiplies)
    return fmt::format("changes {} by {}{}", quantity, shown(coefficient) > 0 ? "+" : "",
                       roughly(shown(coefficient)));
  const double ratio = shown(coefficient);
  const std::string share =
      ratio < 2 && ratio > 0.01
          ? fmt::format(", which is {}% {}", roughly(100 * std::abs(ratio - 1)),
                        ratio > 1 ? "more" : "less")
          : "";
  return fmt::format("multiplies {} by {}{}", quantity, roughly(ratio), share);
}

std::string mean_in_words(const ModelState& model) {
  const std::size_t offsets = model.design.outline().main_offsets.size();
  if (offsets == 0 || !exposure_of(model).empty()) return mean_at_any_offset(model);
  return mean_at_any_offset(model) + (offsets == 1 && !model.spec.exposure.empty()
                                          ? " at an exposure of 1"
                                          : " at an offset of 0");
}

std::string roughly(double value) {
  const double size = std::abs(value);
  if (size >= 999.5 && size < 1e9) return fmt::format("{:.0f}", value);
  return size > 0.99 && size < 1.1 ? fmt::format("{:.4g}", value) : fmt::format("{:.3g}", value);
}

}  // namespace linkfit
