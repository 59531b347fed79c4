#include "model_file.h"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/errors.h"

namespace linkfit::cli {

bool is_model_file(const std::string& path) {
  std::error_code not_a_path;
  return std::filesystem::is_regular_file(path, not_a_path) &&
         (std::ifstream(path) >> std::ws).peek() == '{';
}

Model load_model(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  // The first character spares reading a large data file that was given in the model's place.
  const int first = (file >> std::ws).peek();
  if (!file.is_open() || file.bad()) {
    refuse("The model '{}' cannot be read: {}. Give a file made by 'linkfit fit --save'.", path,
           std::strerror(errno));
  }
  if (first != '{') {
    refuse(
        "'{}' is not a saved model. Give a file made by 'linkfit fit --save', and put the data "
        "after it.",
        path);
  }
  std::ostringstream json;
  json << file.rdbuf();
  try {
    return Model::load(json.view());
  } catch (const InputError& error) {
    refuse("{}: {}", path, error.what());
  }
}

}  // namespace linkfit::cli
