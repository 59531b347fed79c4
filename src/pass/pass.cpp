#include "pass/pass.h"

#include <algorithm>
#include <bit>

#include "base/buffer.h"
#include "pass/margins.h"
#include "pass/products.h"
#include "pass/row_terms.h"
#include "pass/sums.h"
#include "pass/walk.h"

namespace linkfit {
namespace {

/// A task should outweigh handing it out, and clearing and merging its sums.
constexpr double kTaskCycles = 4e5;
constexpr double kTaskCyclesPerSum = 25;

}  // namespace

void merge(ResponseSummary& total, const ResponseSummary& part) {
  if (part.count == 0) return;
  const double share = part.weight / (total.weight + part.weight);
  const double gap = part.mean - total.mean;
  total.sum_of_squares += part.sum_of_squares + (total.weight * share * gap * gap);
  total.mean += share * gap;
  total.count += part.count;
  total.weight += part.weight;
  total.zero_weight += part.zero_weight;
  if (part.least < total.least)
    std::tie(total.least, total.least_row) = std::pair(part.least, part.least_row);
  if (part.most > total.most)
    std::tie(total.most, total.most_row) = std::pair(part.most, part.most_row);
  total.fractional |= part.fractional;
  total.fractional_successes |= part.fractional_successes;
  total.fingerprint += part.fingerprint;
  total.class_weights.resize(part.class_weights.size());
  for (std::size_t c = 0; c < part.class_weights.size(); ++c)
    total.class_weights[c] += part.class_weights[c];
}

void merge(Taylor& total, const Taylor& part) {
  total = {total.value + part.value, total.slope + part.slope, total.bend + part.bend};
}

namespace {

/// A sum over rows, so that it doesn't depend on how they are batched. A weight, frequency or event
/// of 1 adds nothing, and so is the same as none.
std::uint64_t fingerprint(const Block& block) {
  constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
  const auto of = [&](double value, std::size_t i) {
    const std::uint64_t bits =
        std::bit_cast<std::uint64_t>(value) + ((block.source_row(i) + 1) * kOdd);
    return ((bits >> 32) * (bits & 0xffffffff)) + bits;
  };
  const Responses& rows = block.responses();
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < block.rows(); ++i) sum += of(rows.y[i], i);
  const bool censors = block.plan().shape.layout->response.form == ResponseLayout::Form::survival;
  std::uint64_t multiple = 1;
  for (const double* values : {rows.weight, rows.freq, censors ? rows.second : nullptr}) {
    multiple *= kOdd;
    for (std::size_t i = 0; values != nullptr && i < block.rows(); ++i) {
      if (values[i] != 1) sum += multiple * of(values[i], i);
    }
  }
  return sum;
}

std::vector<double> class_weights(const Responses& rows, std::size_t classes) {
  std::vector<double> weights(classes);
  for (std::size_t i = 0; i < rows.count; ++i) {
    weights[static_cast<std::size_t>(rows.y[i])] +=
        (rows.weight != nullptr ? rows.weight[i] : 1) * (rows.freq != nullptr ? rows.freq[i] : 1);
  }
  return weights;
}

}  // namespace

Pass::Pass(const Frames& frames, const Shape& shape, const Family& family,
           std::span<const double> value_of_level, Workers& workers)
    : frames_(frames),
      shape_(shape),
      family_(family),
      value_of_level_(value_of_level),
      workers_(workers) {}

double* Pass::Store::zeroed(std::size_t count) {
  if (count > size) *this = {allocate<double>(count), count};
  std::fill_n(values.get(), count, 0.0);
  return values.get();
}

template <class Slot, class Begin, class Add, class Merge>
void Pass::sweep(Sample sample, double task_rows, std::vector<Slot>& slots, Begin begin, Add add,
                 Merge merge) {
  const auto visit = [&](std::span<const Frame> frames) {
    const Walk walk(frames, sample, task_rows);
    const bool shared = walk.tasks() > 1;
    blocks_.resize(std::max(blocks_.size(), shared ? workers_.threads() : 1));
    slots.resize(std::max(slots.size(), shared ? workers_.slots() : 1));
    const auto work = [&](Workers::Task task) {
      std::unique_ptr<Block>& block = blocks_[task.thread];
      if (!block) block = std::make_unique<Block>(*plan_, value_of_level_);
      Slot& slot = slots[task.slot];
      begin(slot);
      const auto use = [&](const Frame& frame, Rows rows) {
        block->move_to(frame, rows);
        add(*block, slot);
      };
      walk.visit(task.index, std::ref(use));
    };
    workers_.in_order(walk.tasks(), std::ref(work),
                      [&](Workers::Task task) { merge(slots[task.slot]); });
  };
  frames_.scan(std::ref(visit));
}

template <class Part, class Add, class Merge>
Part Pass::reduce(Sample sample, Add add, Merge merge) {
  constexpr double kCyclesPerRow = 8;
  struct alignas(64) Slot {  // threads don't share cache lines
    Part part;
  };
  Part total{};
  std::vector<Slot> slots;
  sweep(
      sample, kTaskCycles / kCyclesPerRow, slots, [](Slot& slot) { slot.part = {}; },
      [&](Block& block, Slot& slot) { add(block, slot.part); },
      [&](Slot& slot) { merge(total, slot.part); });
  return total;
}

Sums Pass::evaluate(const Request& request) {
  prepare(request.basis, request.drift != nullptr);
  switch (request.ask) {
    case Ask::response:
      return {.response = response()};
    case Ask::constant:
      return {.constant = constant(request.log_dispersion)};
    case Ask::numbers:
      return {.numbers = numbers(request.sample)};
    case Ask::open_margins:
      return open_margins(*request.drift);
    default:
      return products(request);
  }
}

void Pass::prepare(const BasisPtr& basis, bool with_silent) {
  if (plan_ && (!basis || basis == plan_->basis) && (plan_->has_silent || !with_silent)) return;
  blocks_.clear();
  plan_.emplace(shape_, basis ? basis : std::make_shared<Basis>(), with_silent);
}

void Pass::each_block(const BasisPtr& basis, const Vector& coefficients, const SparseVector& extra,
                      const std::function<void(Block&, const std::vector<Combination>&)>& use) {
  prepare(basis, true);
  plan_->arrange_solver(coefficients, coefficients_);
  const std::vector<Combination> arranged = plan_->arrange_scaled(extra);
  const auto add = [&](Block& block, bool /*nothing*/) {
    block.load_columns();
    for (std::size_t k = 0; k < coefficients_.size(); ++k) {
      block.set_to_offsets(k, block.eta()[k]);
      block.add(k, coefficients_[k], block.eta()[k]);
    }
    if (effects_) add_effects(*effects_, groups_, block);
    block.move_to_limit(family_);
    use(block, arranged);
  };
  reduce<bool>({}, add, [](bool, bool) {});
}

template <class Write>
Sums Pass::products(const Request& request, bool with_response, Write write_terms) {
  const Products products(*plan_, request.ask);
  plan_->arrange_solver(request.coefficients, coefficients_);
  const bool with_pearson =
      request.curvature == Curvature::reported && request.terms == Terms::likelihood;

  const double cycles = kTaskCycles + (kTaskCyclesPerSum * static_cast<double>(products.size()));
  const double task_rows = cycles / PassCost(shape_, *request.basis).of(request.ask);
  std::shared_ptr<double> weights;
  if (shape_.coupled && products.with_information()) {
    if (!crossing_) crossing_ = cross_factors();
    weights = allocate<double>(crossing_->rows());
    if (!request.sample.whole()) std::fill_n(weights.get(), crossing_->rows(), 0.0);
  }
  double* const total = total_.zeroed(products.size());
  sweep(
      request.sample, task_rows, slots_, [&](Store& slot) { slot.zeroed(products.size()); },
      [&](Block& block, Store& slot) {
        block.load_columns();
        if (with_response) block.load_response();
        products.predict(block, coefficients_, slot.values.get());
        if (effects_) add_effects(*effects_, groups_, block);
        write_terms(block);
        products.add(block, with_pearson, slot.values.get());
        if (weights) crossing_->keep_weights(block, weights.get());
      },
      [&](Store& slot) { products.merge(slot.values.get(), total); });
  Sums sums = products.sort(total);
  if (weights) {
    sums.information.coupling = std::make_shared<Coupling>(
        Coupling{crossing_, std::move(weights), leading_cells(*plan_), &workers_});
  }
  return sums;
}

std::shared_ptr<const Crossing> Pass::cross_factors() {
  std::size_t rows = 0;
  frames_.scan([&](std::span<const Frame> frames) {
    for (const Frame& frame : frames) rows = frame.first_row + frame.rows;
  });
  return std::make_shared<Crossing>(shape_, rows, [&](const std::function<void(Block&)>& read) {
    reduce<bool>({}, [&](Block& block, bool /*nothing*/) { read(block); }, [](bool, bool) {});
  });
}

Sums Pass::products(const Request& request) {
  if (request.terms == Terms::pinned) {
    const MarginSorter sorter(*plan_, family_, *request.drift);
    return products(request, true, [&](Block& block) { sorter.write_pinned_terms(block); });
  }
  return products(request, true, [&](Block& block) {
    block.move_to_limit(family_);
    write_row_terms(family_, request, block);
  });
}

Sums Pass::add_up(const Request& request, const std::function<void(Block&)>& write_terms) {
  prepare(request.basis, false);
  return products(request, false, [&](Block& block) {
    block.move_to_limit(family_);
    write_terms(block);
  });
}

ResponseSummary Pass::response() {
  const bool classes = family_.traits().support.type == Support::Type::classes;
  const auto add = [&](Block& block, ResponseSummary& total) {
    block.load_response();
    const double* y = block.responses().y;
    const auto row_of = [&](double value) {
      return block.source_row(std::find(y, y + block.rows() - 1, value) - y);
    };
    ResponseSummary part = kernels().summarise(block.responses());
    if (part.least < total.least) part.least_row = row_of(part.least);
    if (part.most > total.most) part.most_row = row_of(part.most);
    part.fingerprint = fingerprint(block);
    if (classes) part.class_weights = class_weights(block.responses(), value_of_level_.size());
    merge(total, part);
  };
  return reduce<ResponseSummary>({}, add,
                                 [](auto& total, const auto& part) { merge(total, part); });
}

Taylor Pass::constant(double log_dispersion) {
  const auto add = [&](Block& block, Taylor& total) {
    block.load_response();
    for (std::size_t first = 0; first < block.padded(); first += kFamilyRows) {
      merge(total, family_.constant(block.responses(first), log_dispersion));
    }
  };
  return reduce<Taylor>({}, add, [](auto& total, const auto& part) { merge(total, part); });
}

std::vector<std::vector<double>> Pass::numbers(Sample sample) {
  using Lists = std::vector<std::vector<double>>;
  const auto add = [&](Block& block, Lists& lists) {
    lists.resize(shape_.groups.size());
    for (std::size_t group = 0; group < lists.size(); ++group) {
      const std::vector<int>& numbers = shape_.groups[group].columns->numbers;
      if (numbers.empty()) continue;
      const double* values = block.product(numbers, block.eta()[0]);
      lists[group].insert(lists[group].end(), values, values + block.rows());
    }
  };
  Lists lists = reduce<Lists>(sample, add, [](Lists& total, Lists& part) {
    if (total.empty()) total.swap(part);
    for (std::size_t group = 0; group < part.size(); ++group) {
      total[group].insert(total[group].end(), part[group].begin(), part[group].end());
    }
  });
  lists.resize(shape_.groups.size());
  return lists;
}

Sums Pass::open_margins(const Drift& drift) {
  using Found = MarginSorter::Found;
  const MarginSorter sorter(*plan_, family_, drift);
  const auto add = [&](Block& block, Found& found) {
    block.load_columns();
    block.load_response();
    sorter.collect_open(block, found);
  };
  Found found = reduce<Found>({}, add, [](Found& total, Found& part) {
    total.merge(part);
    for (const auto& [moves, size] : part) MarginSorter::add(total, moves, size);
  });
  Sums sums;
  while (!found.empty()) {
    auto node = found.extract(found.begin());
    sums.margins.emplace_back(std::move(node.key()), node.mapped());
  }
  return sums;
}

}  // namespace linkfit
