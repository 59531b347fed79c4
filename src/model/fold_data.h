#pragma once

// What each fold of a cross-validation holds, and the data that its model is fitted to.

#include <memory>
#include <vector>

#include "linkfit/spec.h"
#include "model/folds.h"
#include "pass/pass.h"

namespace linkfit {

struct Fold {
  std::vector<std::size_t> rows{};  ///< of the source, rising
  /// How many of each row's copies are here, where rows that have frequencies are dealt one by one.
  std::vector<double> copies{};
};

/// The data with one fold held out. Both sources have all the rows, with their own frequencies.
struct FoldData {
  DesignSpec design;  ///< its `teachers` are the rows that are not wholly held out
  std::shared_ptr<const Source> others;
  std::shared_ptr<const Source> held;
  RowMask inside;  ///< the rows of the fold
};

/// Deals the rows that a design keeps, as `Folds` does. Without a group, the copies of a row that
/// has a frequency are dealt one by one. The data and the design must outlive it.
class Dealer {
 public:
  Dealer(const Source& data, const LearntDesign& learnt, Pass& pass, std::optional<int> wanted,
         const std::string& group, std::uint64_t seed);

  [[nodiscard]] std::vector<Fold> deal() const;
  [[nodiscard]] FoldData without(const Fold& fold) const;

 private:
  void deal_copies(std::size_t row, std::vector<Fold>& folds) const;

  const Source& data_;
  const Design& design_;
  std::uint64_t seed_;
  Folds dealt_;
  std::vector<double> freq_;  ///< of each row, if its copies are dealt one by one
};

/// Says so if the host computed some term from all the rows, the held-out ones too.
std::vector<Note> notes_on_externals(const Spec& spec);

}  // namespace linkfit
