#include "formula/terms.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "base/errors.h"
#include "formula/bounds.h"

namespace linkfit::formula {
namespace {

using Form = Syntax::Form;

/// Terms in the order they were added, or struck out by `-`.
struct Entry {
  Term term;
  bool struck = false;
};
using Sum = std::vector<Entry>;

/// Where an operand stands.
struct Context {
  bool removed = false;  ///< under an odd number of minus signs
  bool crossed = false;  ///< under an operator that forms interactions
};

[[noreturn]] void refuse_size(const Place& place) {
  place.refuse(
      fmt::format("The formula expands to too many terms: the limit is {}. Use fewer variables, or "
                  "interactions of a lower order.",
                  kMostTerms));
}

/// Leaves each term once, where it was first added after it was last struck out.
void tidy(Sum& sum, const Place& place) {
  const auto out_of_order = [](const Entry& a, const Entry& b) {
    return a.struck || b.struck || a.term >= b.term;
  };
  if (std::ranges::adjacent_find(sum, out_of_order) != sum.end()) {
    std::vector<std::size_t> order(sum.size());
    std::ranges::iota(order, 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return sum[a].term < sum[b].term; });
    Entry* standing = nullptr;
    for (const std::size_t index : order) {
      Entry& entry = sum[index];
      if (standing == nullptr || standing->struck || standing->term != entry.term) {
        standing = &entry;
      } else {
        standing->struck = entry.struck;
        entry.struck = true;
      }
    }
  }
  std::erase_if(sum, [](const Entry& entry) { return entry.struck; });
  const auto crossed = [](const Entry& entry) { return entry.term.size() > 1; };
  if (std::cmp_greater(std::ranges::count_if(sum, crossed), kMostTerms)) refuse_size(place);
}

class Expander {
 public:
  Expander(Terms& terms, const Dot& dot) : terms_(terms), dot_(dot) {}

  int variable(const Syntax& syntax) {
    const int index = terms_.names.add(deparse(syntax));
    if (index == std::ssize(terms_.variables)) terms_.variables.push_back(&syntax);
    return index;
  }

  Sum expand(const Syntax& syntax, Context context) {
    Sum sum;
    append(syntax, context, sum);
    return sum;
  }

 private:
  void append(const Syntax& syntax, Context context, Sum& sum) {
    switch (syntax.form) {
      case Form::group:
        if (has_bar(syntax.parts[0])) return add_bar(syntax.parts[0], context);
        return append(syntax.parts[0], context, sum);
      case Form::number:
      case Form::keyword:
      case Form::string:
        return set_intercept(syntax, context);
      case Form::unary:
        if (syntax.sign == Operator::bang) break;
        if (syntax.sign == Operator::plus) return append(syntax.parts[0], context, sum);
        expand(syntax.parts[0], {!context.removed, context.crossed});  // nothing to remove it from
        return;
      case Form::chain:
        if (!is_term_operator(syntax)) break;
        return join(sum, chain(syntax, context), syntax.place);
      case Form::call:
        if (syntax.function() != "offset") break;
        return add_offset(syntax, context);
      case Form::name:
        if (syntax.text != ".") break;
        spend(dot_().size(), syntax.place);
        for (const Syntax& column : dot_()) sum.push_back({{variable(column)}});
        return;
    }
    sum.push_back({{variable(syntax)}});
  }

  static bool has_bar(const Syntax& syntax) {
    return syntax.form == Form::chain && (syntax.parts[1].joint == Operator::bar ||
                                          syntax.parts[1].joint == Operator::double_bar);
  }

  void add_bar(const Syntax& bar, Context context) {
    if (context.removed || context.crossed || bar.parts.size() > 2) {
      bar.place.refuse(
          "A random effect has one '|', and can only be added to the terms. Write it as in "
          "+ (1 + x | group), or I(a | b) for a logical 'or'.");
    }
    terms_.bars.push_back(&bar);
  }

  /// Comparisons and the like make a variable, as in `y ~ (x > 0)`.
  static bool is_term_operator(const Syntax& chain) {
    using enum Operator;
    const Operator op = chain.parts[1].joint;
    if (has_bar(chain)) {
      chain.place.refuse(
          "A random effect goes in brackets, as in y ~ x + (1 | group). Absorbed factors follow "
          "one "
          "'|' in the main formula, as in y ~ x | firm + year. For a logical 'or' write I(a | b).");
    }
    if (op == in || op == modulo || op == quotient) {
      return std::all_of(chain.parts.begin() + 1, chain.parts.end(),
                         [](const Syntax& part) { return part.joint == in; });
    }
    return op >= plus;
  }

  void set_intercept(const Syntax& syntax, Context context) {
    if (syntax.form == Form::string) {
      syntax.place.refuse("A string is not a term. Put a column's name in backticks, not quotes.");
    }
    if (syntax.text == "NULL") return;
    const bool number = syntax.form == Form::number;
    const bool one = number ? syntax.number == 1 : syntax.text == "TRUE";
    const bool zero = number ? syntax.number == 0 : syntax.text == "FALSE";
    if (!one && !zero) {
      syntax.place.refuse(
          "The only constants among terms are 1 and 0, for an intercept and for none. Put "
          "arithmetic inside I(), as in I(2 * x).");
    }
    terms_.intercept = one != context.removed;
  }

  void add_offset(const Syntax& syntax, Context context) {
    if (context.removed || context.crossed) {
      syntax.place.refuse(
          "An offset can only be added to the terms. Put any arithmetic inside it, as in "
          "+ offset(-x).");
    }
    const int known = terms_.names.size();
    const int index = variable(syntax);
    if (index == known) terms_.offsets.push_back(index);
  }

  Sum chain(const Syntax& syntax, Context context) {
    const Operator first = syntax.parts[1].joint;
    if (first == Operator::power) return power(syntax, context);
    Sum sum;
    if (first == Operator::plus || first == Operator::minus) {
      sum.reserve(syntax.parts.size());
      for (const Syntax& part : syntax.parts) {
        const bool minus = part.joint == Operator::minus;
        const std::size_t before = sum.size();
        append(part, {context.removed != minus, context.crossed}, sum);
        for (std::size_t i = before; i < sum.size(); ++i) sum[i].struck = minus;
      }
      tidy(sum, syntax.place);
      return sum;
    }
    for (const Syntax& part : syntax.parts) {
      Sum right = crossed_operand(part, context);
      sum = sum.empty() ? std::move(right) : cross(std::move(sum), part, std::move(right));
      tidy(sum, part.place);
    }
    return sum;
  }

  Sum crossed_operand(const Syntax& syntax, Context context) {
    Sum sum = expand(syntax, {context.removed, true});
    if (sum.empty()) {
      syntax.place.refuse(
          "There is no variable here to form an interaction with. Put arithmetic inside I(), as "
          "in I(1/x).");
    }
    return sum;
  }

  Sum cross(Sum left, const Syntax& part, Sum right) {
    const Place& place = part.place;
    if (part.joint == Operator::colon) return products(left, right, place);
    if (part.joint == Operator::in) return products(left, all_in_one(right), place);
    if (part.joint == Operator::divide) {
      join(left, products(all_in_one(left), right, place), place);
      return left;
    }
    Sum both = products(left, right, place);
    join(left, std::move(right), place);
    join(left, std::move(both), place);
    return left;
  }

  Sum power(const Syntax& syntax, Context context) {
    const Syntax& exponent = syntax.parts[1];
    if (exponent.form != Form::number || exponent.number < 1 ||
        exponent.number != std::floor(exponent.number)) {
      exponent.place.refuse(
          "Among terms, '^' takes a whole number: the highest order of interaction. Put "
          "arithmetic inside I(), as in I(x^0.5).");
    }
    const Sum base = crossed_operand(syntax.parts[0], context);
    Sum sum = base;
    for (int order = 1; order < exponent.number; ++order) {
      Sum next = products(base, sum, syntax.place);
      tidy(next, syntax.place);
      if (std::ranges::equal(next, sum, {}, &Entry::term, &Entry::term)) break;
      sum = std::move(next);
    }
    return sum;
  }

  Sum products(const Sum& left, const Sum& right, const Place& place) {
    spend((length(left) * right.size()) + (length(right) * left.size()), place);
    Sum sum;
    sum.reserve(left.size() * right.size());
    for (const Entry& a : left) {
      for (const Entry& b : right) {
        Term& term = sum.emplace_back().term;
        term.reserve(a.term.size() + b.term.size());
        std::ranges::set_union(a.term, b.term, std::back_inserter(term));
      }
    }
    return sum;
  }

  static Sum all_in_one(const Sum& sum) {
    Term all;
    for (const Entry& entry : sum) all.append_range(entry.term);
    std::sort(all.begin(), all.end());
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return {{std::move(all)}};
  }

  static std::size_t length(const Sum& sum) {
    std::size_t variables = 0;
    for (const Entry& entry : sum) variables += entry.term.size();
    return variables;
  }

  void join(Sum& sum, Sum more, const Place& place) {
    spend(more.size(), place);
    if (sum.capacity() == 0) return sum.swap(more);
    std::ranges::move(more, std::back_inserter(sum));
  }

  void spend(std::size_t variables, const Place& place) {
    spent_ += variables;
    if (spent_ > kMostExpansion) refuse_size(place);
  }

  Terms& terms_;
  const Dot& dot_;
  std::size_t spent_ = 0;
};

}  // namespace

Terms expand(const Syntax& right, const Syntax* response, const Dot& dot) {
  Terms terms;
  terms.variables.reserve(right.parts.size() + 2);
  Expander expander(terms, dot);
  const int left = response != nullptr ? expander.variable(*response) : -1;
  Sum sum = expander.expand(right, {});
  tidy(sum, right.place);
  terms.terms.reserve(sum.size());
  for (Entry& entry : sum) {
    const bool is_response = entry.term.size() == 1 && entry.term[0] == left;
    if (!is_response) terms.terms.push_back(std::move(entry.term));
  }
  const auto lower_order = [](const Term& a, const Term& b) { return a.size() < b.size(); };
  if (!std::is_sorted(terms.terms.begin(), terms.terms.end(), lower_order)) {
    std::stable_sort(terms.terms.begin(), terms.terms.end(), lower_order);
  }
  return terms;
}

}  // namespace linkfit::formula
