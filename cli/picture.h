#pragma once

#include <cstdint>
#include <string>

#include "linkfit/figure.h"

namespace linkfit::cli {

enum class PictureFormat : std::uint8_t { svg, png, pdf };

/// By the file's ending. Refuses any other.
PictureFormat picture_format(const std::string& path);

/// The contents of the file, as Cairo draws it.
std::string picture_of(const Figure& figure, PictureFormat format);

}  // namespace linkfit::cli
