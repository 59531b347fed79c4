#pragma once

// Two flat hash tables. Both are cheap to make and to copy, which a small fit notices.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace linkfit::formula {

/// Numbers distinct strings from 0, in the order they come.
class Words {
 public:
  int add(std::string_view word) {
    if (2 * words_.size() >= slots_.size()) grow();
    int& id = slots_[slot_of(word)];
    if (id < 0) {
      id = size();
      words_.emplace_back(word);
    }
    return id;
  }
  /// -1 if it is not there.
  [[nodiscard]] int find(std::string_view word) const {
    return slots_.empty() ? -1 : slots_[slot_of(word)];
  }
  [[nodiscard]] int size() const { return static_cast<int>(words_.size()); }
  [[nodiscard]] const std::vector<std::string>& all() const { return words_; }
  /// Expressions carry a word's number as a double.
  [[nodiscard]] const std::string& operator[](double id) const {
    return words_[static_cast<std::size_t>(id)];
  }

 private:
  [[nodiscard]] std::size_t slot_of(std::string_view word) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = std::hash<std::string_view>{}(word)&mask;
    while (slots_[slot] >= 0 && words_[slots_[slot]] != word) slot = (slot + 1) & mask;
    return slot;
  }
  void grow() {
    slots_.assign(std::max<std::size_t>(32, 2 * slots_.size()), -1);
    words_.reserve(slots_.size() / 2);
    for (int id = 0; id < size(); ++id) slots_[slot_of(words_[id])] = id;
  }

  std::vector<std::string> words_;
  std::vector<int> slots_;
};

/// Maps doubles other than NaN to integers that are not negative.
class KeyMap {
 public:
  /// Does nothing if the key is there.
  void add(double key, int value = 0) {
    if (4 * size_ >= slots_.size()) grow();
    Slot& slot = slots_[slot_of(key)];
    if (slot.value >= 0) return;
    slot = {key + 0.0, value};
    ++size_;
  }
  /// The key's value, which for a new key is the number of keys before it.
  std::size_t number(double key) {
    add(key, static_cast<int>(size_));
    return find(key);
  }
  /// -1 if it is not there.
  [[nodiscard]] int find(double key) const {
    return slots_.empty() ? -1 : slots_[slot_of(key)].value;
  }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// In rising order.
  [[nodiscard]] std::vector<double> keys() const {
    std::vector<double> keys;
    keys.reserve(size_);
    for (const Slot& slot : slots_) {
      if (slot.value >= 0) keys.push_back(slot.key);
    }
    std::sort(keys.begin(), keys.end());
    return keys;
  }
  void merge(const KeyMap& other) {
    for (const Slot& slot : other.slots_) {
      if (slot.value >= 0) add(slot.key, slot.value);
    }
  }

 private:
  struct Slot {
    double key = 0;
    int value = -1;
  };
  [[nodiscard]] std::size_t slot_of(double key) const {
    constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    auto bits = std::bit_cast<std::uint64_t>(key + 0.0);  // adding 0 turns -0 into 0
    bits = (bits ^ (bits >> 32)) * kGoldenRatio;
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = (bits >> 36) & mask;
    while (slots_[slot].value >= 0 && slots_[slot].key != key) slot = (slot + 1) & mask;
    return slot;
  }
  void grow() {
    std::vector<Slot> old(std::max<std::size_t>(64, 2 * slots_.size()));
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.value >= 0) slots_[slot_of(slot.key)] = slot;
    }
  }

  std::vector<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace linkfit::formula
