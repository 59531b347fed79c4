#include "figure/axes.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

namespace linkfit::figure {
namespace {

/// Where each character of UTF-8 starts.
std::vector<std::size_t> starts_of(const std::string& text) {
  std::vector<std::size_t> starts;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((static_cast<unsigned char>(text[i]) & 0xc0) != 0x80) starts.push_back(i);
  }
  return starts;
}

/// Keeps every so-many-th tick, so that there are at most `most`.
void thin_ticks(Axis& axis, double most) {
  const auto stride =
      static_cast<std::size_t>(std::ceil(static_cast<double>(axis.ticks.size()) / most));
  if (stride < 2) return;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < axis.ticks.size(); i += stride, ++kept) {
    axis.ticks[kept] = axis.ticks[i];
    axis.tick_labels[kept] = axis.tick_labels[i];
  }
  axis.ticks.resize(kept);
  axis.tick_labels.resize(kept);
}

/// Labels that would come out alike lose the words that they all start with, and then get numbers.
void shorten_all(std::vector<std::string>& labels, std::size_t most) {
  const auto cut = [&](std::size_t skip, bool numbered) {
    std::vector<std::string> all;
    all.reserve(labels.size());
    for (const std::string& label : labels)
      all.push_back(shortened(
          (numbered ? fmt::format("{}: ", all.size() + 1) : "") + label.substr(skip), most));
    return all;
  };
  const auto differ = [](const std::vector<std::string>& all) {
    return std::set(all.begin(), all.end()).size() == all.size();
  };
  std::vector<std::string> all = cut(0, false);
  if (!differ(all)) {
    const auto [least, greatest] = std::ranges::minmax(labels);
    const std::string shared(least.begin(), std::ranges::mismatch(least, greatest).in1);
    const std::size_t skip = shared.find_last_of(" _-:") + 1;
    all = cut(skip, !differ(cut(skip, false)));
  }
  labels = std::move(all);
}

std::vector<std::string> wrapped(const std::string& text, std::size_t width) {
  std::vector<std::string> lines;
  for (const auto letters : std::views::split(text, ' ')) {
    const std::string word = shortened({letters.begin(), letters.end()}, width);
    if (lines.empty() || lines.back().size() + word.size() >= width) {
      lines.push_back(word);
    } else {
      lines.back() += ' ' + word;
    }
  }
  return lines;
}

}  // namespace

Range range_of(std::span<const double> values) { return Range().add(values); }

Axis number_axis(const std::string& label, Range range, double margin) {
  if (!(range.low <= range.high)) range = {0, 1};
  const double size = std::max(std::abs(range.low), std::abs(range.high));
  const double pad =
      range.span() > 1e-9 * size ? margin * range.span() : (size > 1e-300 ? size / 2 : 1);
  Axis axis{label, range.low - pad, range.high + pad};
  const double rough = (axis.high - axis.low) / 6;
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  double step = 10 * decade;
  for (const double lead : {5, 2, 1}) {
    if (1.15 * lead * decade >= rough) step = lead * decade;
  }
  const int decimals = -static_cast<int>(std::floor(std::log10(step) + 1e-9));
  const bool plain = decimals <= 5 && size < 1e7;
  const int digits = std::max(static_cast<int>(std::log10((size + pad) / step)) + 2, 1);
  for (auto count = static_cast<std::int64_t>(std::ceil((axis.low / step) - 1e-9));
       static_cast<double>(count) <= (axis.high / step) + 1e-9; ++count) {
    const double tick = static_cast<double>(count) * step;
    axis.ticks.push_back(tick);
    axis.tick_labels.push_back(plain ? fmt::format("{:.{}f}", tick, std::max(decimals, 0))
                                     : fmt::format("{:.{}g}", tick, digits));
  }
  return axis;
}

Axis ratio_axis(const std::string& label, Range logs) {
  constexpr double kLogTen = 2.302585092994046;
  Axis axis = number_axis(label, logs);
  const double span = axis.high - axis.low;
  if (span > 600) return number_axis(label + " (log)", logs);
  if (span < 1) {
    const Axis plain = number_axis(label, {std::exp(axis.low), std::exp(axis.high)}, 0);
    axis.tick_labels = plain.tick_labels;
    axis.ticks.clear();
    for (const double tick : plain.ticks) axis.ticks.push_back(std::log(tick));
    return axis;
  }
  axis = {label, axis.low, axis.high};
  const int stride = 1 + static_cast<int>(span / kLogTen / 6);
  for (auto power = static_cast<int>(std::floor(axis.low / kLogTen)); power * kLogTen <= axis.high;
       ++power) {
    for (const double lead :
         span < 2.5 ? std::vector{1.0, 1.5, 2.0, 3.0, 5.0, 7.0} : std::vector{1.0, 2.0, 5.0}) {
      const double at = std::log(lead) + (power * kLogTen);
      if (at < axis.low || at > axis.high || power % stride != 0 || (lead > 1 && span > 6))
        continue;
      axis.ticks.push_back(at);
      axis.tick_labels.push_back(fmt::format("{:g}", std::exp(at)));
    }
  }
  return axis;
}

Axis level_axis(const std::string& label, const std::vector<std::string>& levels) {
  Axis axis{label, -0.6, static_cast<double>(levels.size()) - 0.4};
  for (const std::string& level : levels) {
    axis.ticks.push_back(static_cast<double>(axis.ticks.size()));
    axis.tick_labels.push_back(level);
  }
  return axis;
}

std::string shortened(const std::string& text, std::size_t most) {
  const std::vector<std::size_t> starts = starts_of(text);
  std::string cut = starts.size() <= most
                        ? text
                        : text.substr(0, starts[most / 2]) + ".." +
                              text.substr(starts[starts.size() - ((most - 3) / 2)]);
  std::ranges::replace_if(
      cut, [](unsigned char letter) { return letter < 0x20 || letter == 0x7f; }, ' ');
  return cut;
}

void arrange(Figure& figure, const std::string& caption) {
  constexpr double kLettersInInch = 13;
  const auto letters = [](double inches) {
    return static_cast<std::size_t>(inches * kLettersInInch);
  };
  const auto count = static_cast<int>(figure.panels.size());
  figure.columns = count > 4 ? 3 : std::min(count, 2);
  const int rows = (count + figure.columns - 1) / figure.columns;
  double height = count > 1 ? 2.9 : figure.height;
  for (const Chart& panel : figure.panels)  // room for each name on the axis
    height = std::max(height, 1.1 + (0.17 * static_cast<double>(panel.y.tick_labels.size())));
  const double width = count > 1 ? 3.3 : 5.8;
  bool any_upright = false;
  for (Chart& panel : figure.panels) {
    panel.title = shortened(panel.title, letters(width - 0.7));
    panel.x.label = shortened(panel.x.label, letters(width - 0.5));
    panel.y.label = shortened(panel.y.label, letters(height - 0.2));
    shorten_all(panel.y.tick_labels, 32);
    std::size_t widest = 0;
    for (const std::string& label : panel.x.tick_labels)
      widest = std::max(widest, starts_of(label).size());
    panel.x.upright = (widest + 1) * panel.x.ticks.size() > letters(width - 0.5);
    any_upright |= panel.x.upright;
    if (panel.x.upright) thin_ticks(panel.x, 5 * (width - 1));
    shorten_all(panel.x.tick_labels, panel.x.upright ? 14 : 32);
  }
  figure.legend = shortened(figure.legend, 22);
  std::vector<std::string> names(figure.keys.size());
  std::ranges::transform(figure.keys, names.begin(), &Key::label);
  shorten_all(names, 20);
  for (std::size_t i = 0; i < names.size(); ++i) figure.keys[i].label = names[i];
  figure.width = (width * figure.columns) + (figure.keys.empty() ? 0 : 1.2);
  figure.caption = wrapped(caption, letters(1.25 * figure.width));
  figure.height = ((height + (any_upright ? 0.7 : 0)) * rows) +
                  (0.16 * static_cast<double>(figure.caption.size()));
}

}  // namespace linkfit::figure
