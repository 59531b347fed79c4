#pragma once

// A family's kernels, asked about one row at a time.

#include <array>
#include <cmath>
#include <vector>

#include "family/family.h"
#include "linkfit/model.h"

namespace linkfit::testing {

struct Observation {
  double y = 0;
  double weight = 1;
  bool censored = false;
};

/// Room for the row terms of `rows` rows.
class TermsOfRows {
 public:
  TermsOfRows(const Family& family, const Responses& rows, const std::vector<double>& eta,
              Curvature curvature)
      : values_((family.size() + 1) * (family.size() + 2) / 2 * rows.count, kUndefined),
        terms_{values_.data(), &values_[rows.count], &values_[(1 + family.size()) * rows.count],
               rows.count} {
    family.terms(rows, {eta.data(), rows.count}, curvature, terms_);
  }
  TermsOfRows(const TermsOfRows&) = delete;
  TermsOfRows& operator=(const TermsOfRows&) = delete;

  [[nodiscard]] double value() const { return terms_.value[0]; }
  [[nodiscard]] double score(std::size_t k) const { return *terms_.score(k); }
  [[nodiscard]] double information(std::size_t k, std::size_t l) const {
    return *terms_.information(std::max(k, l), std::min(k, l));
  }
  /// The value, the scores and the informations of one row.
  [[nodiscard]] std::vector<double> all(std::size_t row = 0) const {
    std::vector<double> own;
    for (std::size_t i = row; i < values_.size(); i += terms_.stride) own.push_back(values_[i]);
    return own;
  }

 private:
  std::vector<double> values_;
  RowTerms terms_;
};

/// The smallest block, filled with copies of one observation.
class OneRow {
 public:
  OneRow(const Family& family, Observation row) : family_(family), row_(row) {
    y_.fill(row.y);
    weight_.fill(row.weight);
  }

  [[nodiscard]] TermsOfRows terms(std::span<const double> eta,
                                  Curvature curvature = Curvature::observed) const {
    std::vector<double> copies;
    copies.reserve(eta.size() * kRowMultiple);
    for (const double predictor : eta) copies.insert(copies.end(), kRowMultiple, predictor);
    return {family_, rows(), copies, curvature};
  }

  [[nodiscard]] Taylor constant(double log_dispersion) const {
    const Taylor sum = family_.constant(rows(), log_dispersion);
    return {sum.value / kRowMultiple, sum.slope / kRowMultiple, sum.bend / kRowMultiple};
  }

  [[nodiscard]] double log_density(std::span<const double> eta, double dispersion = 1) const {
    return (terms(eta).value() / dispersion) + constant(std::log(dispersion)).value;
  }

 private:
  using Copies = std::array<double, kRowMultiple>;

  [[nodiscard]] Responses rows() const {
    static constexpr Copies kNoEvents{};
    return {kRowMultiple, y_.data(), row_.censored ? kNoEvents.data() : nullptr,
            row_.weight == 1 ? nullptr : weight_.data()};
  }

  const Family& family_;
  Observation row_;
  Copies y_;
  Copies weight_;
};

}  // namespace linkfit::testing
