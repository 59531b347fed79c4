// Times `linkfit::fit` on a folder of benchmark data, whose layout dataset.py describes. It prints
// the JSON of `linkfit fit`, with the best time added as `seconds`.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <fstream>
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
#include "linkfit/model.h"

namespace linkfit {
namespace {

using Json = nlohmann::ordered_json;
using Path = std::filesystem::path;

Json read_manifest(const Path& folder) {
  std::ifstream file(folder / "manifest.json");
  if (!file) {
    refuse("'{}' has no manifest.json. Name a folder that benchmarks/run made.", folder.string());
  }
  return Json::parse(file);
}

Spec read_spec(const Json& options) {
  Spec spec;
  spec.formula = options.at("formula");
  spec.family = options.at("family");
  spec.link = options.value("link", "");
  spec.exposure = options.value("exposure", "");
  spec.zero_inflated = options.value("zero_inflated", "");
  spec.dispersion = options.value("dispersion", "");
  if (options.contains("power")) spec.power = options["power"].get<double>();
  return spec;
}

/// The columns as numpy would hold them: each in its own allocation, on huge pages if large.
class Dataset {
 public:
  Dataset(const Path& folder, const Json& manifest) : rows_(manifest.at("rows")) {
    for (const Json& column : manifest.at("columns")) {
      const std::string name = column.at("name");
      const Path path = folder / (name + ".bin");
      if (column.at("type") == "float64") {
        table_.add(name, load<double>(path));
      } else if (column.at("type") == "int8") {
        table_.add_factor(name, load<std::int8_t>(path), column.at("levels").get<Labels>());
      } else {
        table_.add_factor(name, load<std::int16_t>(path), column.at("levels").get<Labels>());
      }
    }
  }

  [[nodiscard]] const Table& table() const { return table_; }

 private:
  template <class T>
  std::span<const T> load(const Path& path) {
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

Json time_fits(const Spec& spec, const Table& table, int repeats) {
  using Clock = std::chrono::steady_clock;
  double best = std::numeric_limits<double>::infinity();
  std::optional<Model> last;
  for (int i = 0; i < repeats; ++i) {
    const Clock::time_point start = Clock::now();
    Model model = fit(spec, table);
    best = std::min(best, std::chrono::duration<double>(Clock::now() - start).count());
    last = std::move(model);
  }
  if (!last) refuse("There were {} repeats. Ask for at least one.", repeats);

  std::stringstream summary;
  write(summary, last->summary(), Format::json);
  Json report = {{"seconds", best}};
  report.update(Json::parse(summary));
  return report;
}

void run(std::span<char*> arguments) {
  if (arguments.empty() || arguments.size() > 2) refuse("Usage: linkfit_timer FOLDER [REPEATS]");
  const Path folder = arguments[0];
  const Json manifest = read_manifest(folder);
  const Json repeats =
      arguments.size() == 2 ? Json::parse(arguments[1], nullptr, false) : manifest.at("repeats");
  if (!repeats.is_number_integer()) refuse("REPEATS must be a whole number, such as 10.");
  const Dataset data(folder, manifest);
  std::cout << time_fits(read_spec(manifest.at("spec")), data.table(), repeats) << '\n';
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
