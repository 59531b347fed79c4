#include "figure/contours.h"

namespace linkfit::figure {
namespace {

using Eigen::Index;

/// With a row between each two. Beside an end or a hole, the polynomial is of a lower degree.
Eigen::ArrayXXd doubled(const Eigen::ArrayXXd& coarse) {
  const Index rows = coarse.rows();
  Eigen::ArrayXXd fine((2 * rows) - 1, coarse.cols());
  for (Index j = 0; j < coarse.cols(); ++j) {
    const auto bend = [&](Index i) {
      return i > 0 && i + 1 < rows ? coarse(i - 1, j) - (2 * coarse(i, j)) + coarse(i + 1, j)
                                   : kUndefined;
    };
    for (Index i = 0; i < rows; ++i) {
      fine(2 * i, j) = coarse(i, j);
      if (i + 1 == rows) break;
      const Range bends = Range().add(bend(i)).add(bend(i + 1));
      fine((2 * i) + 1, j) = ((coarse(i, j) + coarse(i + 1, j)) / 2) -
                             (bends.low <= bends.high ? (bends.low + bends.high) / 16 : 0);
    }
  }
  return fine;
}

}  // namespace

void Terrain::refine(Index points) {
  for (; x.size() > 1 && x.size() < points; x = doubled(x)) heights = doubled(heights);
  for (; y.size() > 1 && y.size() < points; y = doubled(y))
    heights = doubled(heights.transpose()).transpose();
}

void Terrain::cut(double level, Layer& areas, Layer& lines) const {
  for (Index j = 0; j + 1 < y.size(); ++j) {
    for (Index i = 0; i + 1 < x.size(); ++i) {
      const Index first = i;
      while (i + 1 < x.size() && (heights.block<2, 2>(i, j) >= level).all()) ++i;
      if (i > first)
        append(areas, {{x[first], y[j]}, {x[i], y[j]}, {x[i], y[j + 1]}, {x[first], y[j + 1]}});
      if (i + 1 == x.size() || !heights.block<2, 2>(i, j).allFinite() ||
          (heights.block<2, 2>(i, j) < level).all())
        continue;

      std::vector<Eigen::Array3d> corners;
      for (const auto& [a, b] : {std::pair(i, j), {i + 1, j}, {i + 1, j + 1}, {i, j + 1}})
        corners.emplace_back(x[a], y[b], heights(a, b));
      std::vector<Eigen::Array3d> crossings;
      for (std::size_t side = 0; side < 4; ++side) {
        const Eigen::Array3d& from = corners[side];
        const Eigen::Array3d& to = corners[(side + 1) % 4];
        if (from[2] >= level) {
          areas.x.push_back(from[0]);
          areas.y.push_back(from[1]);
        }
        if ((from[2] >= level) == (to[2] >= level)) continue;
        crossings.emplace_back(from + ((to - from) * ((level - from[2]) / (to[2] - from[2]))));
        areas.x.push_back(crossings.back()[0]);
        areas.y.push_back(crossings.back()[1]);
      }
      append(areas, {});
      // The border runs from where the walk leaves the high ground to where it comes back.
      if (corners[0][2] < level) std::ranges::rotate(crossings, crossings.begin() + 1);
      for (std::size_t k = 0; k < crossings.size(); k += 2)
        append(lines,
               {{crossings[k][0], crossings[k][1]}, {crossings[k + 1][0], crossings[k + 1][1]}});
    }
  }
}

}  // namespace linkfit::figure
