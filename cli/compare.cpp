#include <algorithm>
#include <filesystem>
#include <ranges>

#include "analysis.h"
#include "base/errors.h"
#include "linkfit/analysis.h"
#include "model_file.h"
#include "sampling.h"

namespace linkfit::cli {
namespace {

class Compare final : public Command {
 public:
  Usage usage() override {
    return {
        "compare",
        "Rank models by AIC or LOO, and test those that nest",
        arguments_.groups_with(sampling_.after(
            {{"MODELS...", "",
              "Formulas or saved models, then DATA; or saved models alone. "
              "--family may list several, with commas",
              &words_},
             {"--method", "METHOD",
              "aic (default), or loo, which samples each posterior and scores it on rows left out",
              &method_},
             seed_option(seed_)})),
        {"linkfit compare 'Alive ~ 1' 'Alive ~ Time' cold_fish.csv --family binomial",
         "linkfit compare 'claims ~ age + region' claims.csv --family poisson,negbin "
         "--exposure years"}};
  }

  Result run(const Common& common) override {
    const bool by_loo = choice_of("--method", method_, {"aic", "loo"}) == "loo";
    if (sampling_.given() && !by_loo)
      refuse("--prior, --chains and --draws are for a posterior. Add --method loo.");
    if (by_loo && is_model_file(words_.back()))
      refuse("--method loo needs data to sample from. Put the data file last.");
    if (is_model_file(words_.back())) return compare_as_saved();
    const std::string data_path = words_.back();
    if (data_path.contains('~') && !std::filesystem::exists(data_path))
      refuse("Formulas need data to be fitted to. Put the data file after them.");
    words_.pop_back();
    std::vector<Spec> specs;
    for (const std::string& word : words_) {
      for (const std::optional<std::string>& family : families())
        specs.push_back(arguments_.spec(word, family));
    }
    if (specs.size() < 2) return compare(specs, Table());  // which refuses, before a long read
    arguments_.set_data_path(data_path);
    const Data data = arguments_.read(specs, common.control);
    return with_notes(by_loo ? compare(specs, data.table, sampling_.options(seed_), common.control)
                             : compare(specs, data.table, common.control),
                      data.notes);
  }

 private:
  [[nodiscard]] Result compare_as_saved() const {
    if (arguments_.has_model_options() || !std::ranges::all_of(words_, is_model_file))
      refuse(
          "Formulas and model options need data to be fitted to. Put the data file last, or give "
          "saved models alone.");
    std::vector<Model> models;
    std::ranges::transform(words_, std::back_inserter(models), load_model);
    return compare(models);
  }

  [[nodiscard]] std::vector<std::optional<std::string>> families() const {
    const std::optional<std::string>& given = arguments_.family();
    if (!given || given->empty()) return {given};
    std::vector<std::optional<std::string>> all;
    for (const auto part : std::views::split(*given, ',')) {
      std::string name(part.begin(), part.end());
      std::erase(name, ' ');
      if (!name.empty()) all.emplace_back(std::move(name));
    }
    return all;
  }

  ModelArguments arguments_;
  std::vector<std::string> words_;
  std::string method_;
  Sampling sampling_;
  std::uint64_t seed_ = 1;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<Compare>(); }

}  // namespace linkfit::cli
