#include "mixed/spreads.h"

#include <algorithm>
#include <cmath>

namespace linkfit::mixed {

double Spread::smooth(const Matrix& coding, const Matrix& root, double dispersion) const {
  const Vector one = coding.row(first) * root;
  if (!is_correlation()) return dispersion * one.squaredNorm();
  const Vector two = coding.row(second) * root;
  return std::clamp(one.dot(two) / (one.norm() * two.norm()), -1.0, 1.0);
}

double Spread::value(const Effects& effects, double dispersion) const {
  const double own = smooth(effects[grouping].coding, effects[grouping].root, dispersion);
  return is_correlation() ? own : std::sqrt(own);
}

std::vector<Spread> spreads_of(const Shape& shape, const Family& family, const Effects& effects) {
  const Layout& layout = *shape.layout;
  const Family::Traits& traits = family.traits();
  const bool by_class = traits.support.type == Support::Type::classes && !traits.ordered;
  struct Piece {
    std::size_t grouping;
    Index first;
    Index end;
  };
  std::vector<Spread> spreads;
  for (int formula = 0; formula < std::ssize(layout.predictors); ++formula) {
    std::vector<Piece> pieces;
    for (int term = 0; term < std::ssize(layout.random); ++term) {
      const RandomTerm& own = layout.random[term];
      const std::size_t g =
          std::ranges::find(effects, own.grouping, &GroupEffects::grouping) - effects.begin();
      for (Index c = 0; c < effects[g].width() && own.formula == formula; ++c) {
        if (effects[g].columns[c].term != term) continue;
        if (!own.correlated || c == 0 || effects[g].columns[c - 1].term != term)
          pieces.push_back({g, c, c});
        ++pieces.back().end;
      }
    }
    const auto levels = [&](const Piece& piece) { return effects[piece.grouping].modes.rows(); };
    if (!std::ranges::is_sorted(pieces, std::greater(), levels)) {
      std::ranges::stable_sort(pieces, {}, levels);
      std::ranges::reverse(pieces);
    }
    for (const auto [g, first, end] : pieces) {
      const GroupEffects& own = effects[g];
      const auto name = [&](Index c) {
        const auto [term, column, predictor] = own.columns[c];
        return (by_class ? traits.predictors[predictor].label + ":" : "") +
               layout.random[term].columns.column_names[column];
      };
      const auto add = [&, g = g](Index c, Index d) {
        spreads.push_back({traits.predictors[own.columns[c].predictor].role,
                           layout.groupings[own.grouping].name, name(c), c == d ? "" : name(d), g,
                           c, d});
      };
      for (Index c = first; c < end; ++c) add(c, c);
      for (Index c = first; c < end; ++c) {
        for (Index d = c + 1; d < end; ++d) add(c, d);
      }
    }
  }
  return spreads;
}

}  // namespace linkfit::mixed
