#include "table/shared_labels.h"

#include "base/errors.h"
#include "table/read.h"

namespace linkfit {

std::vector<std::int32_t> SharedLabels::read(const Column& column, std::size_t rows) {
  std::vector<std::int32_t> codes(rows);
  read_codes(column, {0, rows}, codes.data());
  if (!column.labels || column.labels == labels) return codes;
  if (column.labels != latest_) {
    latest_ = column.labels;
    own_.clear();
    for (const std::string& label : *latest_) {
      const auto [place, is_new] = codes_.try_emplace(label, std::ssize(*labels));
      if (is_new) labels->push_back(label);
      own_.push_back(place->second);
    }
  }
  for (std::int32_t& code : codes) {
    if (code >= std::ssize(own_))
      refuse("A text column has a code with no label. Check how the data were made.");
    if (code >= 0) code = own_[code];
  }
  return codes;
}

}  // namespace linkfit
