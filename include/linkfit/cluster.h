#pragma once

// Rows that lie on other machines.
//
// A fit needs only sums over the rows, and sums merge. So the *driver* sends one message to every
// partition, each answers with its own sums, and the driver takes the next step. A message holds
// all that has been agreed so far, so a partition that is lost and loaded again answers as before.

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "linkfit/control.h"
#include "linkfit/table.h"

namespace linkfit {

/// The driver's side: data for `fit`, `anova` and `drop1`. The host derives from it to carry bytes.
class Cluster : public Source {
 public:
  /// Gives the message to every `Partition`, and returns their answers in order.
  using Exchange = std::function<std::vector<std::string>(const std::string& message)>;
  /// Called as a fit or an analysis begins. What it returns is destroyed when that ends, however it
  /// ends, and may then free the partitions.
  [[nodiscard]] virtual Exchange connect() const = 0;

  /// These refuse, since no rows come to the driver.
  [[nodiscard]] const std::vector<Field>& fields() const final;
  void scan(const std::function<void(const Batch&)>& visit) const final;
};

/// A worker's side. It trusts the messages, which must come from a driver of the same version.
class Partition {
 public:
  /// `index` is its place among the answers, from 0. The rows must be in memory.
  Partition(Table rows, std::size_t index);

  /// An `InputError` or `FitError` goes into the answer, and the driver throws it. Several threads
  /// may call this.
  [[nodiscard]] std::string answer(std::string_view message, const Control& control = {1}) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace linkfit
