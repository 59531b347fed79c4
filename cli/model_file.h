#pragma once

#include <string>

#include "linkfit/model.h"

namespace linkfit::cli {

Model load_model(const std::string& path);

}  // namespace linkfit::cli
