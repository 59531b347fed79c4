// bs() and ns(). Either basis is turned once into a polynomial for each column and each interval
// between knots, so a row costs a search and Horner's rule, and extrapolation is two more pieces.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "base/errors.h"
#include "formula/sample.h"
#include "formula/text.h"
#include "formula/transforms.h"

namespace linkfit::formula {
namespace {

using Vector = std::vector<double>;

/// The basis near `anchor`: `coefficients[power][column]` multiplies ((x - anchor) / range)^power.
struct Piece {
  double anchor;
  std::vector<Vector> coefficients;
};

/// All the B-splines on the interval [t[span], t[span + 1]), by the Cox-de Boor recurrence
///
///     B[i,k] = w[i,k] B[i,k-1] + (1 - w[i+1,k]) B[i+1,k-1],  w[i,k] = (x - t[i]) / (t[i+k] - t[i])
///
/// carried out on polynomials.
Piece b_splines(const Vector& t, int degree, std::size_t span, double anchor) {
  const double range = t.back() - t.front();
  std::vector<Vector> basis(degree + 1, Vector(t.size() - degree - 1));
  basis[0][span] = 1;
  for (int k = 1; k <= degree; ++k) {
    std::vector<Vector> next(degree + 1, Vector(basis[0].size()));
    for (std::size_t i = span + 1 - k; i <= span; ++i) {
      const double length = t[i + k] - t[i];
      for (int power = 0; power < k; ++power) {
        const double part = basis[power][i];
        next[power][i] += part * ((anchor - t[i]) / length);
        next[power + 1][i] += part * (range / length);
        next[power][i - 1] += part * ((t[i + k] - anchor) / length);
        next[power + 1][i - 1] -= part * (range / length);
      }
    }
    basis = std::move(next);
  }
  return {anchor, std::move(basis)};
}

/// The Householder reflection that zeroes a vector below its element `pivot`.
class Reflection {
 public:
  Reflection(Vector vector, std::size_t pivot) : normal_(std::move(vector)), pivot_(pivot) {
    std::fill_n(normal_.begin(), pivot, 0.0);
    const double length = std::sqrt(dot(normal_));
    const double scale = normal_[pivot] < 0 ? -length : length;
    for (double& element : normal_) element /= scale;
    normal_[pivot] += 1;
  }
  void apply(Vector& vector) const {
    const double amount = dot(vector) / normal_[pivot_];
    for (std::size_t i = 0; i < vector.size(); ++i) vector[i] -= amount * normal_[i];
  }

 private:
  [[nodiscard]] double dot(const Vector& vector) const {
    return std::inner_product(vector.begin(), vector.end(), normal_.begin(), 0.0);
  }
  Vector normal_;
  std::size_t pivot_;
};

/// Keeps the combinations of columns whose second derivative is zero at both boundaries: the
/// last columns of Q in the QR factorisation of those two constraints.
void make_natural(std::vector<Piece>& pieces) {
  const Reflection first(pieces.front().coefficients[2], 0);
  Vector at_right = pieces.back().coefficients[2];
  first.apply(at_right);
  const Reflection second(at_right, 1);
  for (Piece& piece : pieces) {
    for (Vector& row : piece.coefficients) {
      first.apply(row);
      second.apply(row);
      row.erase(row.begin(), row.begin() + 2);
    }
  }
  pieces.front().coefficients.resize(2);
  pieces.back().coefficients.resize(2);
}

/// Where ties put quantiles on a boundary, they move an eighth of the way to the next knot.
void move_inside(Vector& knots, double boundary) {
  double next = boundary;
  for (const double knot : knots) {
    const bool nearer = next == boundary || std::abs(knot - boundary) < std::abs(next - boundary);
    if (knot != boundary && nearer) next = knot;
  }
  std::ranges::replace(knots, boundary, boundary + ((next - boundary) / 8));
}

void horner_step(const double* coefficient, const std::int32_t* piece, const double* u,
                 double* __restrict out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) out[i] = (out[i] * u[i]) + coefficient[piece[i]];
}

/// Learns the left boundary, the interior knots and the right boundary, in that order.
class Spline final : public Transform {
 public:
  explicit Spline(SplineOptions options) : options_(std::move(options)) {}

  void apply(const double* x, std::size_t count, double* out, std::size_t stride,
             const Words& /*words*/) const override {
    // Counting the knots passed has no branch to mispredict, and costs no more than the columns.
    std::array<double, kBlockRows> u;
    std::fill_n(u.begin(), count, 0.0);
    for (const double anchor : std::span(anchors_).subspan(1)) {
      for (std::size_t i = 0; i < count; ++i) u[i] += x[i] >= anchor ? 1.0 : 0.0;
    }
    std::array<std::int32_t, kBlockRows> piece;
    const double shrink = 1 / (anchors_.back() - anchors_.front());
    for (std::size_t i = 0; i < count; ++i) {
      piece[i] = static_cast<std::int32_t>(u[i]);
      u[i] = (x[i] - anchors_[piece[i]]) * shrink;
    }
    const double* table = horner_.data();
    for (int column = 0; column < width(); ++column, out += stride) {
      std::fill_n(out, count, 0.0);
      for (int power = options_.degree; power >= 0; --power, table += anchors_.size()) {
        horner_step(table, piece.data(), u.data(), out, count);
      }
      classify_nans(x, x, out, count);
    }
  }
  [[nodiscard]] int width() const override { return options_.width(); }
  [[nodiscard]] bool learns() const override { return true; }

  [[nodiscard]] std::vector<Sql> in_sql(const Sql& x, Kind /*kind*/,
                                        const Words& /*words*/) const override {
    std::vector<Sql> columns;
    for (int column = 0; column < width(); ++column) {
      Vector unit(width());
      unit[column] = 1;
      columns.push_back(sum_in_sql(x, unit));
    }
    return columns;
  }
  [[nodiscard]] bool sums_in_sql() const override { return true; }
  [[nodiscard]] Sql sum_in_sql(const Sql& x, std::span<const double> weights) const override {
    const std::size_t pieces = anchors_.size();
    const std::size_t order = options_.degree + 1;
    const double shrink = 1 / (anchors_.back() - anchors_.front());
    sql::Arms arms;
    for (std::size_t piece = 0; piece < pieces; ++piece) {
      const Sql u = (x - anchors_[piece]) * shrink;
      Sql value = 0;
      for (std::size_t step = 0; step < order; ++step) {
        double coefficient = 0;
        for (std::size_t column = 0; column < weights.size(); ++column) {
          if (weights[column] != 0)
            coefficient += weights[column] * horner_[(((column * order) + step) * pieces) + piece];
        }
        value = value.constant() == 0 ? coefficient : (value * u) + coefficient;
      }
      arms.emplace_back(piece + 1 < pieces ? x < anchors_[piece + 1] : x >= anchors_[piece], value);
    }
    return choose(std::move(arms));
  }

  [[nodiscard]] Learnt learn(const Sample& x) const override {
    const Sample::Extent extent = x.extent_for(name);
    const double low = options_.boundary.empty() ? extent.least : options_.boundary[0];
    const double high = options_.boundary.empty() ? extent.greatest : options_.boundary[1];
    Vector knots = options_.knots;
    if (knots.empty() && options_.knot_count > 0) {
      Vector probabilities(options_.knot_count);
      for (int k = 0; k < options_.knot_count; ++k) {
        probabilities[k] = (k + 1) * (1.0 / (options_.knot_count + 1));
      }
      knots = x.quantiles(probabilities, low, high);
      move_inside(knots, low);
      move_inside(knots, high);
    }
    knots.insert(knots.begin(), low);
    knots.push_back(high);
    if (valid(knots)) return {knots};
    if (options_.knots.empty()) {
      refuse("'{}' has too few distinct values to place its knots. Lower df, or give the knots.",
             name);
    }
    refuse(
        "The knots of '{}' must lie inside its range, {} to {}. Move them, or set Boundary.knots.",
        name, number_text(low), number_text(high));
  }

  bool prepare(Words& /*words*/) override {
    if (!valid(learnt.numbers)) return false;
    const std::vector<Piece> all = pieces(learnt.numbers);
    const std::size_t order = options_.degree + 1;
    horner_.assign(width() * all.size() * order, 0.0);
    for (std::size_t p = 0; p < all.size(); ++p) {
      anchors_.push_back(all[p].anchor);
      for (std::size_t power = 0; power < all[p].coefficients.size(); ++power) {
        for (int column = 0; column < width(); ++column) {
          horner_[((((column + 1) * order) - 1 - power) * all.size()) + p] =
              all[p].coefficients[power][column];
        }
      }
    }
    return true;
  }

 private:
  [[nodiscard]] bool valid(const Vector& knots) const {
    return std::ssize(knots) == options_.knot_count + 2 && std::ranges::is_sorted(knots) &&
           knots[0] < knots[1] && knots[knots.size() - 2] < knots.back();
  }

  /// One piece to the left of the boundary, one for each interval, and one to the right.
  [[nodiscard]] std::vector<Piece> pieces(const Vector& knots) const {
    const int degree = options_.degree;
    Vector t(degree, knots.front());
    t.append_range(knots);
    t.insert(t.end(), degree, knots.back());
    const std::size_t last = t.size() - degree - 2;
    std::vector<Piece> pieces{b_splines(t, degree, degree, t.front())};
    for (std::size_t span = degree; span <= last; ++span) {
      if (t[span] < t[span + 1]) pieces.push_back(b_splines(t, degree, span, t[span]));
    }
    pieces.push_back(b_splines(t, degree, last, t.back()));
    if (!options_.intercept) {
      for (Piece& piece : pieces) {
        for (Vector& row : piece.coefficients) row.erase(row.begin());
      }
    }
    if (options_.natural) make_natural(pieces);
    return pieces;
  }

  SplineOptions options_;
  Vector anchors_;
  Vector horner_;  ///< by column, then power from the highest, then piece
};

}  // namespace

std::shared_ptr<Transform> make_spline(SplineOptions options) {
  return std::make_shared<Spline>(std::move(options));
}

}  // namespace linkfit::formula
