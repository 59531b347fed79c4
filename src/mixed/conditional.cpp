#include "mixed/conditional.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/buffer.h"

namespace linkfit::mixed {
namespace {

constexpr auto kSpan = static_cast<Index>(kFamilyRows);

Index terms_of(Index predictors) { return 1 + (predictors * (predictors + 3) / 2); }

RowTerms as_terms(double* first, Index predictors, Index stride) {
  return {first, first + stride, first + ((1 + predictors) * stride),
          static_cast<std::size_t>(stride)};
}

const double* information_of(const RowTerms& terms, std::size_t k, std::size_t l) {
  return terms.information(std::max(k, l), std::min(k, l));
}

auto view(double* values, Span span) { return Eigen::ArrayXd::Map(values, span.count); }
auto view(const double* values, Span span) { return Eigen::ArrayXd::Map(values, span.count); }

}  // namespace

/// A span's predictors, with room for some sets of row terms.
class Conditional::Room {
 public:
  Room(const Conditional& owner, Span span, Index sets)
      : owner_(owner),
        span_(span),
        predictors_(static_cast<Index>(owner.family_.size())),
        memory_(allocate<double>((predictors_ + (sets * terms_of(predictors_))) * kSpan)) {}

  [[nodiscard]] PerPredictor<double> eta() const { return {memory_.get(), kFamilyRows}; }
  [[nodiscard]] RowTerms terms(Index set) const {
    return as_terms(eta()[predictors_ + (set * terms_of(predictors_))], predictors_, kSpan);
  }

  /// Sets the predictors to those of the effects, with or without the fixed part.
  Room& predict(const Vector& effects, bool with_fixed = true) {
    for (Index k = 0; k < predictors_; ++k) {
      if (with_fixed) {
        std::copy_n(&owner_.eta_(span_.first, k), span_.count, eta()[k]);
      } else {
        std::fill_n(eta()[k], span_.count, 0);
      }
    }
    owner_.rows_.add(span_, effects, eta());
    for (Index k = 0; k < predictors_; ++k)
      std::fill(eta()[k] + span_.count, eta()[k] + span_.padded(), *eta()[k]);
    return *this;
  }

  void write(const RowTerms& to) const {
    owner_.family_.terms(owner_.rows_.responses(span_, owner_.y_), {memory_.get(), kFamilyRows},
                         Curvature::observed, to);
  }

 private:
  const Conditional& owner_;
  Span span_;
  Index predictors_;
  std::shared_ptr<double> memory_;
};

Conditional::Conditional(const GroupedRows& rows, const Vector& y, Pass pass, const Family& family,
                         BasisPtr basis, Workers& workers)
    : rows_(rows),
      y_(y),
      pass_(std::move(pass)),
      family_(family),
      basis_(std::move(basis)),
      workers_(workers),
      terms_(rows.size(), terms_of(static_cast<Index>(family.size()))) {}

RowTerms Conditional::terms_at(Index row) const {
  return as_terms(const_cast<double*>(&terms_(row, 0)), static_cast<Index>(family_.size()),
                  terms_.rows());
}

void Conditional::predict(const Vector& coefficients, Matrix& eta) {
  eta.resize(rows_.size(), static_cast<Index>(family_.size()));
  pass_.each_block({basis_, coefficients}, [&](const Block& block) {
    for (Index k = 0; k < eta.cols(); ++k) {
      double* const to = eta.col(k).data();
      for (std::size_t i = 0; i < block.rows(); ++i)
        to[rows_.place[block.source_row(i)]] = block.eta()[k][i];
    }
  });
}

namespace {

/// Writes columns that are in the copy's order to a block's, from `to` on.
void fetch(const GroupedRows& rows, const Eigen::Ref<const Matrix>& columns, const Block& block,
           double* to) {
  for (Index c = 0; c < columns.cols(); ++c, to += kBlockStride) {
    const double* from = columns.col(c).data();
    for (std::size_t i = 0; i < block.rows(); ++i) to[i] = from[rows.place[block.source_row(i)]];
    std::fill(to + block.rows(), to + block.padded(), 0.0);
  }
}

}  // namespace

Vector Conditional::project(const Eigen::Ref<const Matrix>& values) {
  return pass_
      .add_up({.ask = Ask::score, .basis = basis_, .coefficients = read_.coefficients},
              [&](Block& block) {
                const RowTerms terms = block.terms();
                std::fill_n(terms.value, block.padded(), 0.0);
                for (std::size_t k = 0; k < family_.size(); ++k)
                  std::fill_n(terms.information(k, k), block.padded(), 0.0);
                fetch(rows_, values.leftCols(family_.size()), block, terms.score(0));
              })
      .score;
}

void Conditional::move_to(const Vector& coefficients, const Vector& effects, Want want) {
  constexpr double kLostDigits = 1e-3;
  if (!family_.traits().quadratic) return read(coefficients, effects, want);
  if (cross.cols() > 0) {
    const Vector step = coefficients - read_.coefficients;
    const Vector move = effects - read_.effects;
    score = read_.score - rows_.structure.times(gram, move) - (cross.transpose() * step);
    fixed_score = read_.fixed_score - (cross * move) - (fixed_information * step);
    value = read_.value +
            ((move.dot(read_.score + score) + step.dot(read_.fixed_score + fixed_score)) / 2);
    if (value <= kLostDigits * read_.value) return;
  }
  read(coefficients, effects, Want::fixed);
  read_ = {coefficients, effects, value, score, fixed_score};
}

void Conditional::read(const Vector& coefficients, const Vector& effects, Want want) {
  if (eta_.size() == 0 || coefficients != read_.coefficients) predict(coefficients, eta_);
  read_.coefficients = coefficients;
  read_.effects = effects;
  value = rows_.sweep(workers_, &score, want >= Want::gram ? &gram : nullptr,
                      [&](Span span, Sink to_score, Sink to_gram) {
                        const RowTerms terms = terms_at(span.first);
                        Room(*this, span, 0).predict(effects).write(terms);
                        rows_.collect(span, {terms.scores, terms.stride}, to_score);
                        if (want >= Want::gram) rows_.add_gram(span, terms, to_gram);
                        return view(terms.value, span).sum();
                      });
  if (want >= Want::gram) rows_.mirror(gram);
  if (want == Want::fixed && std::isfinite(value)) add_fixed_sums();
}

void Conditional::add_fixed_sums() {
  const Sums sums =
      pass_.add_up({.basis = basis_, .coefficients = read_.coefficients},
                   [&](Block& block) { fetch(rows_, terms_, block, block.terms().value); });
  fixed_score = sums.score;
  fixed_information = sums.information.whole();
  extent_ = sums.extent;
  usual_ = sums.weight / static_cast<double>(rows_.size());

  // Any row may have any level, so one thread adds them all.
  cross.setZero(basis_->size(), rows_.structure.size());
  Workers alone = workers_.alone();
  pass_.plain(alone).each_block({basis_, read_.coefficients}, [&](const Block& block) {
    std::array<double, kBlockRows> weights;
    std::array<double*, kBlockRows> targets;
    for (std::size_t g = 0; g < rows_.groupings.size(); ++g) {
      const auto [levels, width, start] = rows_.structure.groupings[g];
      for (Index c = 0; c < width; ++c) {
        for (std::size_t k = 0; k < family_.size(); ++k) {
          const double* w = information_of(terms_at(0), k, rows_.effects[g].columns[c].predictor);
          for (std::size_t i = 0; i < block.rows(); ++i) {
            const Index row = rows_.place[block.source_row(i)];
            weights[i] = w[row] * rows_.groupings[g].columns(row, c);
            targets[i] = cross.col(start + (c * levels) + rows_.groupings[g].levels[row]).data();
          }
          for (std::size_t i = 0; i < block.rows(); ++i)
            block.for_each_position(
                k, i, [&](int position, double x) { targets[i][position] += weights[i] * x; });
        }
      }
    }
  });
}

Vector Conditional::concave_gram() const {
  Vector concave;
  rows_.sweep(workers_, nullptr, &concave, [&](Span span, Sink, Sink sink) {
    const Room room(*this, span, 1);
    for (std::size_t k = 0; k < family_.size(); ++k) {
      for (std::size_t l = 0; l <= k; ++l)
        view(room.terms(0).information(k, l), span) =
            (l == k ? 1 : 0) * view(terms_at(span.first).information(k, l), span).abs();
    }
    rows_.add_gram(span, room.terms(0), sink);
    return 0;
  });
  rows_.mirror(concave);
  return concave;
}

/// Third derivatives are symmetric, so those in the random predictors give all that are needed.
/// They are central differences of the family's exact second ones, good to about nine digits.
void Conditional::add_tilt(Span span, std::size_t k, Room& room, const RowTerms& variances) {
  constexpr double kShare = 1e-4;
  const Family::Traits& traits = family_.traits();
  using Values = Eigen::Array<double, Eigen::Dynamic, 1, 0, kSpan>;
  auto eta = view(room.eta()[k], span);
  const Values centre = eta;
  Values step =
      kShare * view(terms_at(span.first).information(k, k), span).abs().max(1e-200).rsqrt();
  if (traits.predictors[k].unit_free) {
    step = step.min(kShare).max(kShare * kShare);
  } else if (std::isfinite(traits.support.lower) || family_.link().name() != "identity") {
    step = kShare * centre.abs();
  }
  for (const int side : {1, 2}) {
    eta = centre + (side == 1 ? 1 : -1) * step;
    room.write(room.terms(side));
  }
  eta = centre;
  for (const std::size_t l : rows_.random_predictors) {
    if (l > k) continue;
    const Values share = view(variances.information(k, l), span) / (4 * step);
    for (std::size_t m = 0; m < family_.size(); ++m) {
      view(&residual_(span.first, static_cast<Index>(m)), span) -=
          share * (view(information_of(room.terms(1), l, m), span) -
                   view(information_of(room.terms(2), l, m), span));
    }
  }
}

Vector Conditional::tilt(const Vector& covariance, const Vector& extra, double share) {
  residual_.resize(eta_.rows(), eta_.cols());
  Vector sums;
  rows_.sweep(workers_, &sums, nullptr, [&](Span span, Sink sink, Sink) {
    Room room(*this, span, 3);
    room.predict(read_.effects);
    const RowTerms variances = room.terms(0);
    std::fill(variances.informations, room.terms(1).value, 0.0);
    rows_.add_variances(span, covariance, variances);
    if (extra.size() > 0) view(variances.information(0, 0), span) += view(&extra[span.first], span);
    auto own = residual_.middleRows(span.first, span.count);
    own.setZero();
    for (const std::size_t k : rows_.random_predictors) add_tilt(span, k, room, variances);
    rows_.collect(span, {own.data(), static_cast<std::size_t>(residual_.rows())}, sink);
    own += share * terms_.block(span.first, 1, span.count, own.cols());
    return 0;
  });
  return sums;
}

void Conditional::add_scores(const Vector& effects, const Vector& weights) {
  rows_.sweep(workers_, nullptr, nullptr, [&](Span span, Sink, Sink) {
    Room room(*this, span, 1);
    room.predict(effects).write(room.terms(0));
    for (Index k = 0; k < residual_.cols(); ++k) {
      for (Index i = 0; i < span.count; ++i) {
        const double weight = weights[rows_.groupings[0].levels[span.first + i]];
        if (weight > 0) residual_(span.first + i, k) += weight * room.terms(0).score(k)[i];
      }
    }
    return 0;
  });
}

Vector Conditional::project_residual(const Vector& move) {
  rows_.sweep(workers_, nullptr, nullptr, [&](Span span, Sink, Sink) {
    Room room(*this, span, 0);
    room.predict(move, false);
    for (const std::size_t l : rows_.random_predictors) {
      for (std::size_t k = 0; k < family_.size(); ++k)
        view(&residual_(span.first, static_cast<Index>(k)), span) -=
            view(information_of(terms_at(span.first), k, l), span) * view(room.eta()[l], span);
    }
    return 0;
  });
  return project(residual_);
}

std::pair<Vector, Vector> Conditional::by_level(const Vector& effects) const {
  Vector values;
  Vector scores;
  rows_.sweep(workers_, &scores, &values, [&](Span span, Sink to_scores, Sink to_values) {
    Room room(*this, span, 1);
    const RowTerms terms = room.terms(0);
    room.predict(effects).write(terms);
    rows_.collect(span, {terms.scores, terms.stride}, to_scores);
    for (Index i = 0; i < span.count; ++i)
      to_values.leading[rows_.groupings[0].levels[span.first + i]] += terms.value[i];
    return 0;
  });
  return {std::move(values), std::move(scores)};
}

Vector Conditional::response_to(const Vector& step, const Vector& effects) {
  Matrix eta = Matrix::Zero(eta_.rows(), eta_.cols());
  predict(read_.coefficients + step, eta);
  rows_.sweep(workers_, nullptr, nullptr, [&](Span span, Sink, Sink) {
    view(&eta(span.first, 0), span) -= view(&eta_(span.first, 0), span);
    rows_.add(span, effects, {&eta(span.first, 0), static_cast<std::size_t>(eta.rows())});
    return 0;
  });
  return eta.col(0);
}

}  // namespace linkfit::mixed
