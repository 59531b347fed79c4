#pragma once

// The two ends of a cluster, as far as a design goes. A message is a *lesson*, from which a
// partition can learn the design (see transcript.h), and then a question about its frames.

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "formula/design.h"
#include "linkfit/cluster.h"

namespace linkfit {

/// The driver's end.
class Remote {
 public:
  /// The result's `frames` refuse to be scanned, and its `remote` is set.
  static LearntDesign learn(const DesignSpec& spec, const Cluster& cluster, Workers& workers);

  /// Each partition's answer. Throws the error of the first that has one.
  [[nodiscard]] std::vector<std::string> ask(const std::string& question) const;
  [[nodiscard]] std::size_t partitions() const { return partitions_; }

 private:
  Cluster::Exchange exchange_;
  std::string lesson_;
  std::size_t partitions_ = 0;
};

/// A partition's end. It keeps the design of its latest whole lesson.
class Pupil {
 public:
  Pupil(Table rows, std::size_t index) : rows_(std::move(rows)), index_(index) {}

  using Answer = std::function<std::string(const LearntDesign&, std::string_view question)>;
  std::string reply(std::string_view message, Workers& workers, const Answer& answer);

 private:
  std::shared_ptr<const LearntDesign> learn(const std::string& lesson, Workers& workers);

  Table rows_;
  std::size_t index_;
  std::mutex mutex_;
  std::string lesson_;
  std::shared_ptr<const LearntDesign> learnt_;
};

}  // namespace linkfit
