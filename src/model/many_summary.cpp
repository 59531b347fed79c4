// The summaries of many models, as long tables.

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/ranges.h>
#include "base/errors.h"
#include "base/probability.h"
#include "base/workers.h"
#include "linkfit/many.h"
#include "model/summary.h"

namespace linkfit {
namespace {

using Texts = std::vector<std::string>;

ResultColumn name_column(const Models& models, Texts names) {
  return {models.key, models.key == "group" ? "Group" : "Response", std::move(names)};
}

/// Each table of the parts, with all their rows.
std::vector<ResultTable> stacked(const Models& models, const std::vector<Result>& parts) {
  std::vector<ResultTable> all;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (const ResultTable& table : parts[i].tables) {
      auto whole = std::ranges::find(all, table.key, &ResultTable::key);
      const bool is_new = whole == all.end();
      if (is_new) {
        whole = all.insert(whole, table);
        for (ResultColumn& column : whole->columns) {
          // A table of random effects has a `group` of its own.
          if (column.key == models.key)
            std::tie(column.key, column.label) = std::pair("grouping", "Grouping");
        }
        whole->columns.insert(whole->columns.begin(), name_column(models, {}));
      }
      for (std::size_t j = 0; j < table.columns.size(); ++j) {
        std::visit(
            [&](auto& cells) {
              const auto& more = std::get<std::decay_t<decltype(cells)>>(table.columns[j].cells);
              if (!is_new) cells.insert(cells.end(), more.begin(), more.end());
              std::get<Texts>(whole->columns[0].cells).resize(cells.size(), models.members[i].name);
            },
            whole->columns.at(j + 1).cells);
      }
    }
  }
  return all;
}

void add_adjusted(ResultTable& table) {
  const auto column = [&](const char* key) {
    return std::ranges::find(table.columns, key, &ResultColumn::key);
  };
  if (column("p_value") == table.columns.end()) return;
  std::vector<double> adjusted = std::get<0>(column("p_value")->cells);
  const Texts& terms = std::get<Texts>(column("term")->cells);
  const Texts& classes =
      column("level") == table.columns.end() ? terms : std::get<Texts>(column("level")->cells);
  std::map<std::pair<std::string_view, std::string_view>, std::vector<double*>> tests;
  for (std::size_t row = 0; row < adjusted.size(); ++row) {
    if (!std::isnan(adjusted[row])) tests[{terms[row], classes[row]}].push_back(&adjusted[row]);
  }
  for (auto& [term, own] : tests) adjust_for_discoveries(std::move(own));
  table.columns.insert(column("p_value") + 1,
                       {"p_adjusted", "FDR", std::move(adjusted), column("p_value")->style});
}

ResultTable table_of_fits(const Models& models) {
  using Style = ResultColumn::Style;
  const auto of = [&](double Estimates::* value) {
    return cells_of(models.members, [&](const Models::Member& own) {
      return own.model ? own.model->estimates().*value : kUndefined;
    });
  };
  const auto codes = [](const Models::Member& own) {
    return own.model ? fmt::to_string(
                           fmt::join(cells_of(own.model->estimates().notes, &Note::code), ", "))
                     : "failed";
  };
  return {"fits",
          "Fits",
          {name_column(models, cells_of(models.members, &Models::Member::name)),
           {"nobs", "Observations", of(&Estimates::nobs), Style::data},
           {"df_residual", "Residual df", of(&Estimates::df_residual), Style::data},
           {"deviance", "Deviance", of(&Estimates::deviance)},
           {"dispersion", "Dispersion", of(&Estimates::dispersion)},
           {"log_lik", "Log-lik.", of(&Estimates::log_lik), Style::hidden},
           {"aic", "AIC", of(&Estimates::aic), Style::statistic},
           {"notes", "Notes", cells_of(models.members, codes)},
           {"error", "Error", cells_of(models.members, &Models::Member::error), Style::hidden}}};
}

/// One for each code, with the members that have it and the first one's words.
void gather_notes(const Models& models, const std::vector<Result>& parts,
                  std::vector<Note>& notes) {
  std::map<std::string, std::pair<std::string, Texts>> found;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (const Note& note : parts[i].notes) {
      Texts& names = found.try_emplace(note.code, note.message, Texts()).first->second.second;
      if (names.empty() || names.back() != models.members[i].name)
        names.push_back(models.members[i].name);
    }
  }
  for (const auto& [code, own] : found) {
    const auto& [message, names] = own;
    notes.push_back({code, names.size() == 1
                               ? fmt::format("For {}: {}", names[0], message)
                               : fmt::format("For {}: {} Notes of this kind are on {}.", names[0],
                                             message, list_of(names))});
  }
}

}  // namespace

Result Models::summary(const SummaryOptions& options, const Control& control) const {
  Result result{
      .notes = notes, .parts_key = key + 's', .parts = std::vector<Result>(members.size())};
  Workers(control).for_each(members.size(), [&](std::size_t i) {
    const Member& member = members[i];
    Result& part = result.parts[i];
    part = member.model ? member.model->summary(options)
                        : Result{.values = {{"error", member.error}},
                                 .notes = {{"failed", "There is no fit. " + member.error}}};
    part.values.insert(part.values.begin(), {key, member.name});
  });
  const auto fitted =
      std::ranges::find_if(result.parts, [](const Result& part) { return !part.heading.empty(); });
  if (fitted != result.parts.end()) result.heading = fitted->heading;
  std::erase_if(result.heading, [](const Line& line) {
    return line.label == "Observations" || line.label == "Std. errors";
  });
  if (key == "response" && !result.heading.empty())
    result.heading[0].text.erase(0, result.heading[0].text.rfind('~'));
  result.heading.push_back({"Models", fmt::format("{}, one for each {}", members.size(), key)});
  result.tables = stacked(*this, result.parts);
  std::ranges::for_each(result.tables, add_adjusted);
  result.tables.push_back(table_of_fits(*this));
  gather_notes(*this, result.parts, result.notes);
  return result;
}

}  // namespace linkfit
