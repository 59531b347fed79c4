#pragma once

#include <unordered_map>

#include "linkfit/table.h"

namespace linkfit {

/// One list of labels for a column whose batches may each have their own. It only grows.
class SharedLabels {
 public:
  /// The codes of a text or logical column, negative where missing.
  std::vector<std::int32_t> read(const Column& column, std::size_t rows);

  std::shared_ptr<Labels> labels = std::make_shared<Labels>();

 private:
  std::unordered_map<std::string, std::int32_t> codes_;
  std::shared_ptr<const Labels> latest_;
  std::vector<std::int32_t> own_;  ///< of each of those
};

}  // namespace linkfit
