#include "figure/kinds.h"
#include "pass/block.h"

namespace linkfit::figure {

Observations::Observations(const Study& study) {
  const Family& family = study.family();
  const ResponseLayout& response = study.shape().layout->response;
  const std::size_t rows = study.fitting().learnt.frames.kept().size();
  y = mean = offset = std::vector(rows, kUndefined);
  count.resize(rows);
  eta.resize(rows * family.size());
  std::vector<std::uint8_t> ended(rows, 1);

  study.fitting().view.pass.each_block(study.maximum().point, [&](Block& block) {
    block.load_response();
    std::vector<double> offsets(block.padded());
    block.set_to_offsets(0, offsets.data());
    for (std::size_t i = 0; i < block.rows(); ++i) {
      const std::size_t row = block.source_row(i);
      const std::span own = std::span(eta).subspan(row * family.size(), family.size());
      for (std::size_t k = 0; k < own.size(); ++k) own[k] = block.eta()[k][i];
      y[row] = block.responses().y[i];
      mean[row] = family.mean({own, block.weight(i), study.estimates().dispersion});
      offset[row] = offsets[i];
      count[row] = block.freq(i) * block.weight(i);
      if (response.form == ResponseLayout::Form::survival && block.responses().second[i] == 0)
        ended[row] = 0;
    }
  });
  for (const std::uint8_t own : ended) censored.push_back(own == 0);
  fitted = study.fitting().learnt.rows.kept;
  name = response.name;
  if (response.form == ResponseLayout::Form::pair) name = "proportion of successes";
  if (response.form == ResponseLayout::Form::survival) name = "time";
  if (response.form == ResponseLayout::Form::factor && !study.model().success.empty() &&
      study.model().success != "TRUE")
    name += " is " + study.model().success;
}

}  // namespace linkfit::figure
