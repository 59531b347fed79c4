#pragma once

// Text as formulas need it, with no dependence on the process's locale.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace linkfit::formula {

/// A number as R prints it: 15 significant digits, in the shorter of the two notations.
std::string number_text(double value);
/// The same, but a whole number has all its digits, as a code or an identifier should.
std::string number_label(double value);

/// The number that all of `text` spells, if it is one.
std::optional<double> parse_number(std::string_view text);

/// The UTF-8 character at `at`, which moves past it.
char32_t next_character(std::string_view text, std::size_t& at);

/// Latin, Greek and Cyrillic letters in lower case.
std::u32string fold_case(std::string_view text);

/// Keys compare as their texts do in an English dictionary: by letters, then by accents, then
/// lower case first. Punctuation comes before digits, and digits before letters.
std::u32string collation_key(std::string_view text);

/// "yes", "no", "true", "false", "y" or "n" if `text` is that word in any case, and else empty.
std::string_view as_answer(std::string_view text);
/// Whether both are from one of the pairs yes/no, true/false and y/n, in any case.
bool same_answer_pair(std::string_view a, std::string_view b);

}  // namespace linkfit::formula
