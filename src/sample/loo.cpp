// Leave-one-out prediction from the draws of the whole posterior.

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/rivals.h"
#include "base/errors.h"
#include "model/rows.h"
#include "model/summary.h"
#include "sample/constants.h"
#include "sample/drawn_row.h"
#include "sample/psis.h"

namespace linkfit {
namespace {

using Style = ResultColumn::Style;
using Eigen::ArrayXd;

constexpr double kMostShape = 0.7;

/// One row as many times over as a family takes, to meet as many draws.
class Repeated {
 public:
  Repeated(const Responses& rows, std::size_t i) {
    const auto repeat = [&](const double* values,
                            std::array<double, kFamilyRows>& room) -> const double* {
      if (values == nullptr) return nullptr;
      room.fill(values[i]);
      return room.data();
    };
    own_ = {kFamilyRows, repeat(rows.y, y_), repeat(rows.second, second_),
            repeat(rows.weight, weight_)};
  }
  [[nodiscard]] Responses rows(std::size_t count) const {
    return {count, own_.y, own_.second, own_.weight};
  }

 private:
  alignas(64) std::array<double, kFamilyRows> y_;
  alignas(64) std::array<double, kFamilyRows> second_;
  alignas(64) std::array<double, kFamilyRows> weight_;
  Responses own_;
};

/// The log-likelihood of one observation in row i, under each draw.
void log_likelihoods(const PosteriorState& posterior, const Block& block, std::size_t i,
                     DrawnRow& row, Matrix& eta, Vector& values) {
  const Family& family = *posterior.model->family;
  const DrawLayout layout(*posterior.model);
  const Repeated repeated(block.responses(), i);
  const auto constant = [&](double log_dispersion) {
    const Taylor sum = family.constant(repeated.rows(kRowMultiple), log_dispersion);
    return Taylor{sum.value / kRowMultiple, sum.slope / kRowMultiple, sum.bend / kRowMultiple};
  };
  Constants constants(constant);
  const double only = layout.has_dispersion ? 0 : constant(0).value;
  const RowTerms terms = block.terms();
  row.move_to(i);
  for (Index first = 0; first < values.size(); first += eta.rows()) {
    const Index count = std::min(eta.rows(), values.size() - first);
    for (Index s = 0; s < count; ++s)
      eta.row(s) = Vector::Map(row.predictors(first + s).data(), eta.cols());
    family.terms(repeated.rows(kFamilyRows), {eta.data(), kFamilyRows}, Curvature::observed, terms);
    for (Index s = 0; s < count; ++s) {
      values[first + s] =
          layout.has_dispersion
              ? (terms.value[s] / row.dispersion(first + s)) +
                    constants.at(posterior.run.draws(layout.coefficients, first + s)).value
              : terms.value[s] + only;
    }
  }
}

/// For each row of the source. One that was not fitted has a count of 0.
struct Pointwise {
  Pointwise(const PosteriorState& posterior, const Source& data, const Control& control)
      : counts(ArrayXd::Zero(static_cast<Index>(count_rows(data)))),
        elpd(counts),
        lpd(counts),
        shapes(counts) {
    each_own_block(posterior, data, control, [&](const Block& block) {
      DrawnRow row(posterior, block, 0);
      ParetoSmoother smoother;
      Matrix eta = Matrix::Zero(kFamilyRows, static_cast<Index>(posterior.model->family->size()));
      Vector values(posterior.run.draws.cols());
      for (std::size_t i = 0; i < block.rows(); ++i) {
        log_likelihoods(posterior, block, i, row, eta, values);
        const LeftOut own =
            smoother.leave_out({values.data(), static_cast<std::size_t>(values.size())});
        const auto at = static_cast<Index>(block.source_row(i));
        std::tie(counts[at], elpd[at], lpd[at], shapes[at]) =
            std::tuple(block.freq(i), own.elpd_loo, own.lpd, own.pareto_k);
      }
    });
  }

  [[nodiscard]] double sum(const ArrayXd& values) const { return (counts * values).sum(); }
  /// The standard error of that.
  [[nodiscard]] double error(const ArrayXd& values) const {
    const double count = counts.sum();
    return std::sqrt(count / (count - 1) * sum((values - (sum(values) / count)).square()));
  }
  [[nodiscard]] double doubtful() const {
    return static_cast<double>((shapes > kMostShape).count());
  }
  void note(const std::string& prefix, Result& result) const {
    if (doubtful() == 0) return;
    result.notes.push_back(
        {"pareto_k", fmt::format("{}{:.0f} of the rows {} so much influence (Pareto k above 0.7) "
                                 "that the draws can't tell how the "
                                 "model would do without. The score is probably too high.",
                                 prefix, doubtful(), doubtful() == 1 ? "has" : "have")});
  }

  ArrayXd counts;
  ArrayXd elpd;
  ArrayXd lpd;
  ArrayXd shapes;
};

std::string verdict(const std::vector<Pointwise>& all, const Pointwise& best) {
  constexpr double kSmall = 4;
  std::vector<std::string> close;
  for (const Pointwise& own : all) {
    if (&own != &best &&
        best.sum(best.elpd - own.elpd) < std::max(kSmall, 2 * best.error(best.elpd - own.elpd)))
      close.push_back(std::to_string(&own - all.data() + 1));
  }
  std::string text = fmt::format("Model {} in this list best predicts a row that is left out",
                                 &best - all.data() + 1);
  if (!close.empty()) {
    text += fmt::format(
        ", and {} {} within 4 or two standard errors of it, so the data hardly tell them apart",
        list_of(close), close.size() == 1 ? "is" : "are");
  }
  return text + ".";
}

}  // namespace

Result Posterior::loo(const Source& data, const Control& control) const {
  const Pointwise own(*state_, data, control);
  std::vector<Index> rows;
  for (Index row = 0; row < own.counts.size(); ++row) {
    if (own.counts[row] > 0) rows.push_back(row);
  }
  const auto of = [&](const ArrayXd& values) {
    return cells_of(rows, [&](Index row) { return values[row]; });
  };
  Result result{
      .values = {{"elpd_loo", own.sum(own.elpd)},
                 {"std_error", own.error(own.elpd)},
                 {"p_loo", own.sum(own.lpd - own.elpd)}},
      .heading = {{"Formula", spec().formula},
                  {"ELPD", fmt::format("{:.2f}, with a standard error of {:.2f}", own.sum(own.elpd),
                                       own.error(own.elpd))},
                  {"Effective parameters", fmt::format("{:.2f}", own.sum(own.lpd - own.elpd))}}};
  result.tables.push_back(
      {"rows",
       "",
       {{"row", "Row", cells_of(rows, [](Index row) { return static_cast<double>(row + 1); }),
         Style::data},
        {"elpd_loo", "ELPD", of(own.elpd)},
        {"p_loo", "Eff. parameters", of(own.lpd - own.elpd)},
        {"pareto_k", "Pareto k", of(own.shapes), Style::statistic}},
       true});
  own.note("", result);
  return result;
}

Result compare(std::span<const Posterior> posteriors, const Source& data, const Control& control) {
  check_rival_count(posteriors.size());
  std::vector<const ModelState*> models;
  std::vector<Pointwise> all;
  for (const Posterior& posterior : posteriors) models.push_back(posterior.state().model.get());
  Result result = describe_rivals(models);
  for (const Posterior& posterior : posteriors)
    all.emplace_back(posterior.state(), data, control)
        .note(fmt::format("Model {}: ", all.size()), result);
  const auto score = [](const Pointwise& own) { return own.sum(own.elpd); };
  const Pointwise& best = *std::ranges::max_element(all, {}, score);
  std::vector<ResultColumn>& columns = result.tables[0].columns;
  const auto add = [&](const char* key, const char* label, auto cell,
                       Style style = Style::statistic) {
    columns.push_back({key, label, cells_of(all, cell), style});
  };
  add("elpd_loo", "ELPD", score);
  add("std_error", "Std. error", [](const Pointwise& own) { return own.error(own.elpd); });
  add("p_loo", "Eff. parameters", [](const Pointwise& own) { return own.sum(own.lpd - own.elpd); });
  add("elpd_diff", "Difference",
      [&](const Pointwise& own) { return own.sum(own.elpd - best.elpd); });
  add("diff_std_error", "Its error",
      [&](const Pointwise& own) { return own.error(own.elpd - best.elpd); });
  add("high_pareto_k", "Doubtful rows", &Pointwise::doubtful, Style::data);
  result.footing.push_back({"", verdict(all, best)});
  return result;
}

Result compare(std::span<const Spec> specs, const Source& data, const SampleOptions& options,
               const Control& control) {
  check_rival_count(specs.size());
  const CommonRows common(specs, data, control);
  std::vector<Posterior> posteriors;
  std::vector<std::string> unknown;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    std::vector<std::string> own;
    posteriors.push_back(sample(specs[i], common.designs[i], data, options, control, &own));
    if (i == 0) unknown = own;
    std::erase_if(unknown,
                  [&](const std::string& term) { return !std::ranges::contains(own, term); });
  }
  if (!unknown.empty())
    refuse("There is a prior for {}, which none of the models has. Use a term as sample prints it.",
           unknown[0]);
  Result result = compare(posteriors, data, control);
  common.note(result);
  return result;
}

}  // namespace linkfit
