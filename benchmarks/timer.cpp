// Times a fit, a sample or an analysis on a folder of benchmark data, whose layout dataset.py
// describes. It prints the JSON of the command, with the best time added as `seconds`.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <limits>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "base/buffer.h"
#include "base/errors.h"
#include "linkfit/analysis.h"
#include "linkfit/named.h"

namespace linkfit {
namespace {

using Json = nlohmann::ordered_json;
using File = std::filesystem::path;

Json read_manifest(const File& folder) {
  std::ifstream file(folder / "manifest.json");
  if (!file) {
    refuse("'{}' has no manifest.json. Name a folder that benchmarks/run made.", folder.string());
  }
  return Json::parse(file);
}

Arguments arguments_from(const Json& options) {
  Arguments arguments;
  for (const auto& [name, value] : options.items()) {
    Argument& argument = arguments.emplace_back(name, value == true).second;
    if (value.is_number()) argument = value.get<double>();
    if (value.is_string()) argument = value.get<std::string>();
  }
  return arguments;
}

/// The columns as numpy would hold them: each in its own allocation, on huge pages if large.
class Dataset {
 public:
  Dataset(const File& folder, const Json& manifest) : rows_(manifest.at("rows")) {
    for (const Json& column : manifest.at("columns")) {
      const std::string name = column.at("name");
      const File path = folder / (name + ".bin");
      const std::string type = column.at("type");
      const bool text = manifest.at("text");
      if (type == "float64") table_.add(name, load<double>(path));
      if (type == "float32") table_.add(name, load<float>(path));
      if (type == "int8") add_whole(name, load<std::int8_t>(path), column, text);
      if (type == "int16") add_whole(name, load<std::int16_t>(path), column, text);
      if (type == "int32") add_whole(name, load<std::int32_t>(path), column, text);
    }
  }

  [[nodiscard]] const Table& table() const { return table_; }

 private:
  template <class T>
  void add_whole(const std::string& name, std::span<const T> values, const Json& column,
                 bool text) {
    if (!column.contains("levels")) {
      table_.add(name, values);
      return;
    }
    const auto levels = column.at("levels").get<Labels>();
    if (!text) {
      table_.add_factor(name, values, levels);
      return;
    }
    std::vector<std::optional<std::string>> texts;
    texts.reserve(values.size());
    for (const T code : values) texts.emplace_back(levels[code]);
    table_.add_text(name, texts);
  }

  template <class T>
  std::span<const T> load(const File& path) {
    // numpy's large arrays start 16 bytes into a page.
    constexpr std::size_t kPage = 4096;
    const std::shared_ptr<char> memory = allocate<char>((rows_ * sizeof(T)) + (2 * kPage));
    const std::size_t skip = kPage + 16 - (reinterpret_cast<std::uintptr_t>(memory.get()) % kPage);
    const std::shared_ptr<T> values(memory, reinterpret_cast<T*>(memory.get() + skip));
    std::ifstream file(path, std::ios::binary);
    const auto bytes = static_cast<std::streamsize>(rows_ * sizeof(T));
    if (!file.read(reinterpret_cast<char*>(values.get()), bytes)) {
      refuse("'{}' is missing or cut short. Delete its folder, and benchmarks/run makes it again.",
             path.string());
    }
    owners_.push_back(values);
    return {values.get(), rows_};
  }

  std::size_t rows_;
  std::vector<std::shared_ptr<const void>> owners_;
  Table table_;
};

/// `show` makes a `Result` of what `work` returns, and is not timed.
template <class Work, class Show>
Json timed(int repeats, Work work, Show show) {
  using Clock = std::chrono::steady_clock;
  double best = std::numeric_limits<double>::infinity();
  std::optional<decltype(work())> last;
  for (int i = 0; i < repeats; ++i) {
    const Clock::time_point start = Clock::now();
    auto answer = work();
    best = std::min(best, std::chrono::duration<double>(Clock::now() - start).count());
    last = std::move(answer);
  }
  if (!last) refuse("There were {} repeats. Ask for at least one.", repeats);

  std::stringstream text;
  write(text, show(*last), Format::json);
  Json report = {{"seconds", best}};
  report.update(Json::parse(text));
  return report;
}

void run(std::span<char*> arguments) {
  if (arguments.empty() || arguments.size() > 2) refuse("Usage: linkfit_timer FOLDER [REPEATS]");
  const File folder = arguments[0];
  const Json manifest = read_manifest(folder);
  const Json repeats =
      arguments.size() == 2 ? Json::parse(arguments[1], nullptr, false) : manifest.at("repeats");
  if (!repeats.is_number_integer()) refuse("REPEATS must be a whole number, such as 10.");
  const Dataset data(folder, manifest);
  const Json& task = manifest.at("task");
  const Spec spec = spec_of(arguments_from(task.at("spec")));
  const Arguments options = arguments_from(task.at("options"));
  const auto fit_it = [&] { return fit(spec, data.table()); };
  if (const std::string question = task.at("question"); question == "fit") {
    std::cout << timed(repeats, fit_it, [](const Model& model) { return model.summary(); });
  } else if (question == "fit_many") {
    const ManyOptions many{.by = task.at("options").at("by")};
    std::cout << timed(
        repeats, [&] { return fit_many(spec, data.table(), many).summary(); }, std::identity());
  } else if (question == "path") {
    std::cout << timed(
        repeats, [&] { return ask_for_path(spec, data.table(), options); },
        [](const Path& fits) { return fits.summary(); });
  } else if (question == "sample") {
    // The summary is timed too, as it works out the effective sample sizes.
    std::cout << timed(
        repeats, [&] { return ask_for_posterior(spec, data.table(), options).summary(); },
        std::identity());
  } else if (question == "suggest") {
    std::cout << timed(
        repeats, [&] { return ask_for_family(spec, data.table()); }, std::identity());
  } else if (question == "compare") {
    const std::vector models{fit(spec_of({{"formula", "y ~ 1"}}, spec), data.table()), fit_it()};
    std::cout << timed(repeats, [&] { return compare(models); }, std::identity());
  } else {
    const Model model = fit_it();
    const bool checked = task.at("checked");
    std::cout << timed(
        repeats, [&] { return ask(question, model, data.table(), options); },
        [&](const Result& result) { return checked ? result : Result{}; });
  }
  std::cout << '\n';
}

}  // namespace
}  // namespace linkfit

int main(int argc, char** argv) {
  try {
    linkfit::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
