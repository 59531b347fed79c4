#include "linkfit/table.h"

#include <gmock/gmock.h>

#include <array>
#include <cerrno>

#include "linkfit/arrow_abi.h"
#include "linkfit/error.h"
#include "table/contents.h"
#include "table/dates.h"

namespace linkfit {
namespace {

using testing::contents;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// A stream of one column, which yields the same batch a number of times and counts releases.
struct Producer {
  Producer(const char* format, std::vector<const void*> column_buffers, std::int64_t rows)
      : buffers(std::move(column_buffers)) {
    field.format = format;
    field.name = "x";
    column.length = batch.length = rows;
    column.null_count = -1;  // not counted
    column.n_buffers = static_cast<std::int64_t>(buffers.size());
    column.buffers = buffers.data();
  }

  Table read() {
    ArrowArrayStream stream{get_schema, get_next, [](ArrowArrayStream*) { return "disk on fire"; },
                            release<ArrowArrayStream>, this};
    ++held;
    return from_arrow(&stream);
  }

  template <class Struct>
  static void release(Struct* released) {
    --static_cast<Producer*>(released->private_data)->held;
    released->release = nullptr;
  }
  static int get_schema(ArrowArrayStream* stream, ArrowSchema* out) {
    auto& self = *static_cast<Producer*>(stream->private_data);
    *out = {"+s", "", nullptr, 0, 1, &self.fields, nullptr, release<ArrowSchema>, &self};
    ++self.held;
    return 0;
  }
  static int get_next(ArrowArrayStream* stream, ArrowArray* out) {
    auto& self = *static_cast<Producer*>(stream->private_data);
    *out = {};
    if (self.batches-- == 0) return self.last_error;
    *out = {self.batch.length, 0,       self.batch.offset,   0,    1, nullptr,
            &self.columns,     nullptr, release<ArrowArray>, &self};
    ++self.held;
    return 0;
  }

  std::vector<const void*> buffers;
  ArrowSchema field{};
  ArrowSchema* fields = &field;
  ArrowArray column{};
  ArrowArray* columns = &column;
  ArrowArray batch{};
  int batches = 1;
  int last_error = 0;
  int held = 0;
};

constexpr std::array<std::int16_t, 6> kValues{10, 11, 12, 13, 14, 15};
constexpr std::uint8_t kAllButFourth = 0b110111;

TEST(Table, HoldsNumbersAndText) {
  Table table;
  table.add("x", std::vector{1.5, 2.0}).add_text("g", {"b", std::nullopt});
  EXPECT_EQ(contents(table), "x: 1.5 2; g: 'b' NA");
  EXPECT_THAT([&] { table.add("y", std::vector{1.0}); },
              ThrowsMessage<InputError>(HasSubstr("'y'")));
}

TEST(FromArrow, ViewsNumbersThroughTheOffsetsOfBatchAndColumn) {
  Producer producer("s", {&kAllButFourth, kValues.data()}, 3);
  producer.column.offset = 1;
  producer.batch.offset = 1;
  const Table table = producer.read();
  EXPECT_EQ(contents(table), "x: 12 NA 14");
  EXPECT_EQ(table.resident()->front().columns[0].values, &kValues[2]);
}

TEST(FromArrow, UnpacksBitsFromAnOffset) {
  const std::uint8_t bits = 0b010010;
  Producer producer("b", {&kAllButFourth, &bits}, 4);
  producer.column.offset = 1;
  EXPECT_EQ(contents(producer.read()), "x: T F NA T");
}

TEST(FromArrow, HoldsBatchesForAsLongAsTheTable) {
  Producer producer("s", {nullptr, kValues.data()}, 2);
  producer.batches = 2;
  {
    const Table table = producer.read();
    EXPECT_EQ(contents(table), "x: 10 11 10 11");
    EXPECT_EQ(producer.held, 2);
  }
  EXPECT_EQ(producer.held, 0);
}

TEST(FromArrow, ReleasesEverythingWhenTheStreamFails) {
  Producer producer("s", {nullptr, kValues.data()}, 2);
  producer.last_error = EIO;
  EXPECT_THAT([&] { producer.read(); }, ThrowsMessage<InputError>(HasSubstr("disk on fire")));
  EXPECT_EQ(producer.held, 0);
}

TEST(FromArrow, MergesRepeatedDictionaryEntriesAndDropsNullOnes) {
  const std::array<std::int32_t, 5> offsets{0, 1, 2, 3, 3};
  Producer entries("u", {&kAllButFourth, offsets.data(), "zaz"}, 4);
  const std::array<std::int8_t, 5> codes{1, 2, 3, 99, 0};
  Producer producer("c", {&kAllButFourth, codes.data()}, 5);
  producer.field.dictionary = &entries.field;
  producer.field.flags = ARROW_FLAG_DICTIONARY_ORDERED;
  producer.column.dictionary = &entries.column;
  producer.batches = 2;
  const Table table = producer.read();
  EXPECT_EQ(contents(table), "x: 'a' 'z' NA NA 'z' 'a' 'z' NA NA 'z'");
  EXPECT_TRUE(table.fields()[0].ordered);
  EXPECT_EQ(*table.resident()->back().columns[0].labels, (Labels{"z", "a"}));
}

TEST(FromArrow, DoubtsAnUnknownTypeWithoutTouchingIt) {
  Producer producer("+l", {}, 2);
  const Table table = producer.read();
  EXPECT_EQ(contents(table), "x: NA NA");
  EXPECT_THAT(table.fields()[0].doubt, HasSubstr("neither numbers nor text"));
}

TEST(Dates, CountBothWaysFrom1970) {
  EXPECT_EQ(moment_text(Moment::date_and_time, 1'000'000'000, 1), "2001-09-09 01:46:40");
  EXPECT_EQ(moment_text(Moment::date_and_time, -995, 1000), "1969-12-31 23:59:59.005");
  EXPECT_EQ(factor_call("start date"), "factor(`start date`)");
}

}  // namespace
}  // namespace linkfit
