#include "lower/step_words.h"

#include <charconv>

#include "lower/steps/refusal.h"

namespace tensir::lower {

void Words::verb(std::string_view usage) {
  usage_ = usage;
  keyword(usage.substr(0, usage.find(' ')));
}

void Words::keyword(std::string_view word) {
  if (!has(word, true)) misspelt();
}

bool Words::has(std::string_view keyword, bool wanted) {
  if (!reads_) {
    if (wanted) line_.emplace_back(keyword);
    return wanted;
  }
  if (next_ == line_.size() || line_[next_] != keyword) return false;
  ++next_;
  return true;
}

bool Words::has_more(bool wanted, std::string_view prefix) const {
  return reads_ ? next_ < line_.size() && line_[next_].starts_with(prefix) : wanted;
}

void Words::field(std::string& name) {
  if (!has_more(true)) misspelt();
  if (reads_) {
    name = line_[next_++];
  } else {
    line_.push_back(name);
  }
}

void Words::field(std::int64_t& number) {
  std::string word = std::to_string(number);
  field(word);
  if (reads_) number = number_in(word);
}

void Words::field(std::pair<std::string, std::int64_t>& size) {
  std::string word = fmt::format("{}={}", size.first, size.second);
  field(word);
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos) misspelt();
  if (reads_) size = {word.substr(0, equals), number_in(std::string_view(word).substr(equals + 1))};
}

void Words::end() const {
  if (has_more(false)) misspelt();
}

std::int64_t Words::number_in(std::string_view text) const {
  std::int32_t value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  if (parsed.ec != std::errc{} || parsed.ptr != text.data() + text.size() || value < 1)
    refuse("'{}' is not a whole number from 1 to {}; expected '{}'", text, INT32_MAX, usage_);
  return value;
}

void Words::misspelt() const { refuse("expected '{}'", usage_); }

}  // namespace tensir::lower
