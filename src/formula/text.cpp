#include "formula/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace linkfit::formula {
namespace {

// The letter under the accent of each character from U+00C0 and from U+1E00, or a dot.
constexpr std::string_view kLatinBases =
    "aaaaaa.ceeeeiiiidnooooo.ouuuuy..aaaaaa.ceeeeiiiidnooooo.ouuuuy.yaaaaaaccccccccdd"
    "ddeeeeeeeeeegggggggghhhhiiiiiiiiii..jjkkqllllllllllnnnnnn.nnoooooo..rrrrrrssssss"
    "ssttttttuuuuuuuuuuuuwwyyyzzzzzzsbbbb...cc.ddd....ffg...ikkl..nnooo..pp.....ttttu"
    "u.vyyzz..............d..l..n.aaiioouuuuuuuuuu.aaaa..ggggkkoooo..j.d.gg..nnaa..oo"
    "aaaaeeeeiiiioooorrrruuuusstt..hhnd..zzaaeeooooooooyylnt...accltsz..b..eejj.qrryy";
constexpr std::string_view kAdditionalLatinBases =
    "aabbbbbbccddddddddddeeeeeeeeeeffgghhhhhhhhhhiiiikkkkkkllllllllmmmmmmnnnnnnnnoooo"
    "oooopppprrrrrrrrssssssssssttttttttuuuuuuuuuuvvvvwwwwwwwwwwxxxxyyzzzzzzhtwya....."
    "aaaaaaaaaaaaaaaaaaaaaaaaeeeeeeeeeeeeeeeeiiiioooooooooooooooooooooooouuuuuuuuuuuu"
    "uuyyyyyyyy....yy";

constexpr std::string_view kPunctuationOrder = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

constexpr std::array<std::string_view, 6> kAnswers{"yes", "no", "true", "false", "y", "n"};

char32_t lower(char32_t c) {
  const auto within = [c](char32_t first, char32_t last) { return first <= c && c <= last; };
  if (c < 0xC0) return within('A', 'Z') ? c + 32 : c;
  if ((c <= 0xDE && c != 0xD7) || within(0x391, 0x3AB) || within(0x410, 0x42F)) return c + 32;
  if (within(0x400, 0x40F)) return c + 80;
  if (c == 0x178) return 0xFF;
  // In these ranges each capital stands just before its small letter.
  if (within(0x100, 0x12F) || within(0x132, 0x137) || within(0x14A, 0x177) ||
      within(0x1A0, 0x1A5) || within(0x1F8, 0x21F) || within(0x1E00, 0x1E95) ||
      within(0x1EA0, 0x1EFF)) {
    return c | 1;
  }
  if (within(0x139, 0x148) || within(0x179, 0x17E) || within(0x1AF, 0x1B0) ||
      within(0x1CD, 0x1DC)) {
    return c + (c & 1);
  }
  return c;
}

/// Appends the weights of a lower-case character without its accent. All are above 0.
void append_letters(char32_t c, std::u32string& key) {
  constexpr char32_t kAfterPunctuation = 64;
  const auto append = [&](std::string_view letters) {
    for (const char letter : letters) key += static_cast<char32_t>(kAfterPunctuation + letter);
  };
  if (c == U'ß') return append("ss");
  if (c == U'æ') return append("ae");
  if (c == U'œ') return append("oe");
  if (c >= 0x300 && c < 0x370) return;  // a combining accent
  char base = '.';
  if (c - 0xC0 < kLatinBases.size()) base = kLatinBases[c - 0xC0];
  if (c - 0x1E00 < kAdditionalLatinBases.size()) base = kAdditionalLatinBases[c - 0x1E00];
  if (base != '.') return append({&base, 1});
  const std::size_t rank =
      c < 0x80 ? kPunctuationOrder.find(static_cast<char>(c)) : std::string_view::npos;
  key += rank == std::string_view::npos ? kAfterPunctuation + c : static_cast<char32_t>(rank + 1);
}

std::size_t answer_index(std::string_view text) {
  const auto spells = [&](std::string_view answer) {
    return std::ranges::equal(text, answer, [](char a, char b) { return a == b || a + 32 == b; });
  };
  return std::ranges::find_if(kAnswers, spells) - kAnswers.begin();
}

}  // namespace

std::string number_text(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Inf" : "-Inf";
  if (value == 0) return "0";
  const std::string full = fmt::format("{:.14e}", std::abs(value));  // d.dddddddddddddde+XX
  const int exponent = std::stoi(full.substr(17));
  const int decimals = std::max(0, static_cast<int>(full.find_last_not_of('0', 15)) - 1);
  std::string scientific = fmt::format("{:.{}e}", value, decimals);
  std::string fixed = fmt::format("{:.{}f}", value, std::max(0, decimals - exponent));
  return fixed.size() <= scientific.size() ? std::move(fixed) : std::move(scientific);
}

std::string number_label(double value) {
  const bool whole = value == std::floor(value) && std::abs(value) < 0x1p53;
  return whole ? std::to_string(static_cast<std::int64_t>(value)) : number_text(value);
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || stop != text.data() + text.size() || std::isnan(value))
    return std::nullopt;
  return value;
}

char32_t next_character(std::string_view text, std::size_t& at) {
  const auto lead = static_cast<unsigned char>(text[at++]);
  const int length = std::countl_one(lead);
  if (length < 2) return lead;
  char32_t c = lead & (0xFF >> length);
  for (int i = 1; i < length && at < text.size() && (text[at] & 0xC0) == 0x80; ++i) {
    c = (c << 6) | (text[at++] & 0x3F);
  }
  return c;
}

std::u32string fold_case(std::string_view text) {
  std::u32string folded;
  folded.reserve(text.size());
  for (std::size_t at = 0; at < text.size();) folded += lower(next_character(text, at));
  return folded;
}

std::u32string collation_key(std::string_view text) {
  const std::u32string folded = fold_case(text);
  std::u32string key;
  key.reserve((3 * folded.size()) + 1);
  for (const char32_t c : folded) append_letters(c, key);
  key += U'\0';
  key += folded;
  for (std::size_t at = 0; at < text.size();) {
    const char32_t c = next_character(text, at);
    key += c == lower(c) ? U'\0' : U'\1';
  }
  return key;
}

std::string_view as_answer(std::string_view text) {
  const std::size_t index = answer_index(text);
  return index < kAnswers.size() ? kAnswers[index] : "";
}

bool same_answer_pair(std::string_view a, std::string_view b) {
  const std::size_t index = answer_index(a);
  return index < kAnswers.size() && index / 2 == answer_index(b) / 2;
}

}  // namespace linkfit::formula
