#include "mixed/structure.h"

#include <algorithm>

namespace linkfit::mixed {
namespace {

/// Multiplies each of `count` stacked matrices, of `rows` rows, by the transpose of a small one.
void transform(const double* from, Index rows, Index count, const Matrix& small, double* to) {
  const Index width = small.rows();
  for (Index part = 0; part < count; ++part, from += rows * width, to += rows * width) {
    for (Index c = 0; c < width; ++c) {
      auto sum = Vector::Map(to + (c * rows), rows);
      sum = small(c, c) * Vector::Map(from + (c * rows), rows);
      for (Index d = 0; d < width; ++d) {
        if (d != c && small(c, d) != 0) sum += small(c, d) * Vector::Map(from + (d * rows), rows);
      }
    }
  }
}

/// sum += a'b for each of `count` stacked pairs of matrices.
void add_inner(const double* a, const double* b, Index rows, Index count, Matrix& sum) {
  const Index size = rows * sum.rows();
  for (Index part = 0; part < count; ++part, a += size, b += size)
    sum +=
        Matrix::Map(a, rows, sum.rows()).transpose().lazyProduct(Matrix::Map(b, rows, sum.rows()));
}

}  // namespace

Roots transposed(Roots roots) {
  for (Matrix& root : roots) root.transposeInPlace();
  return roots;
}

void Structure::add_pairing(std::size_t first, std::size_t second,
                            std::span<const SparsePattern::Place> levels) {
  pairings.push_back({first, second, std::ssize(levels), std::ssize(places)});
  const Grouping& one = groupings[first];
  const Grouping& other = groupings[second];
  for (Index d = 0; d < other.width; ++d) {
    for (Index c = 0; c < one.width; ++c) {
      for (const auto [row, column] : levels)
        places.push_back({static_cast<int>(one.start + (c * one.levels) + row),
                          static_cast<int>(other.start + (d * other.levels) + column)});
    }
  }
}

Eigen::Map<const Matrix> Structure::blocks(const Pairing& pairing, const Vector& gram) const {
  return {gram.data() + pairing.start, pairing.count,
          groupings[pairing.first].width * groupings[pairing.second].width};
}

Eigen::Map<const Matrix> Structure::own_blocks(std::size_t grouping, const Vector& gram) const {
  return blocks(*std::ranges::find(pairings, grouping, &Pairing::first), gram);
}

Vector Structure::times(const Roots& roots, const Vector& effects) const {
  Vector product(effects.size());
  for (std::size_t g = 0; g < roots.size(); ++g)
    transform(groupings[g].of(effects).data(), groupings[g].levels, 1, roots[g],
              groupings[g].of(product).data());
  return product;
}

Matrix Structure::rows_times(const Roots& roots, const Matrix& rows) const {
  Matrix product(rows.rows(), rows.cols());
  for (std::size_t g = 0; g < roots.size(); ++g) {
    const Index start = groupings[g].start * rows.rows();
    transform(rows.data() + start, groupings[g].levels * rows.rows(), 1, roots[g],
              product.data() + start);
  }
  return product;
}

Vector Structure::sandwich(const Roots& roots, const Vector& gram) const {
  Vector half(gram.size());
  Vector whole(gram.size());
  for (const auto& [first, second, count, start] : pairings) {
    transform(&gram[start], count, groupings[second].width, roots[first], &half[start]);
    transform(&half[start], count * groupings[first].width, 1, roots[second], &whole[start]);
  }
  return whole;
}

Vector Structure::times(const Vector& gram, const Vector& effects) const {
  Vector product = Vector::Zero(effects.size());
  for (const Pairing& pairing : pairings) {
    const Index end = pairing.start + blocks(pairing, gram).size();
    for (Index at = pairing.start; at < end; ++at) {
      const auto [row, column] = places[at];
      product[row] += gram[at] * effects[column];
      if (pairing.first != pairing.second) product[column] += gram[at] * effects[row];
    }
  }
  return product;
}

Roots Structure::outer(const Vector& a, const Vector& b) const {
  Roots sums;
  for (const Grouping& own : groupings)
    add_inner(own.of(a).data(), own.of(b).data(), own.levels, 1,
              sums.emplace_back(Matrix::Zero(own.width, own.width)));
  return sums;
}

Roots Structure::traces(const Vector& gram, const Roots& roots, const Vector& inverse) const {
  const Roots turned = transposed(roots);
  Roots sums = roots;
  for (Matrix& sum : sums) sum.setZero();
  Vector half(gram.size());
  for (const auto& [first, second, count, start] : pairings) {
    const Index rows = count * groupings[first].width;
    transform(&gram[start], rows, 1, turned[second], &half[start]);
    add_inner(&half[start], &inverse[start], count, groupings[second].width, sums[first]);
    if (first == second) continue;
    transform(&gram[start], count, groupings[second].width, turned[first], &half[start]);
    add_inner(&half[start], &inverse[start], rows, 1, sums[second]);
  }
  return sums;
}

}  // namespace linkfit::mixed
