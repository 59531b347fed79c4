#pragma once

#include <string>

#include "linkfit/model.h"

namespace linkfit::cli {

/// Whether the path is that of a plain file that starts as a saved model does.
bool is_model_file(const std::string& path);

Model load_model(const std::string& path);

}  // namespace linkfit::cli
