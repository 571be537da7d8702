#include "harness/engine/words.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <numeric>
#include <vector>

namespace castcheck {
namespace {

// Each test runs with every instruction set that this CPU has.
class Words : public ::testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

TEST_P(Words, OneChangedBitIsFoundAnywhere) {
  for (const int bytes : {1, 2, 4, 8}) {
    with_word(bytes, [&]<class Word>(Word) {
      const auto value = static_cast<Word>(0x0123456789abcdef);
      std::vector<Word> words(1203, value);
      for (const std::size_t start : {0, 3}) {
        const std::span<const Word> part = std::span(words).subspan(start);
        ASSERT_EQ(count_leading(part, value), part.size());
        for (std::size_t i = start; i < words.size(); ++i) {
          words[i] ^= static_cast<Word>(Word{1} << (i % (8 * sizeof(Word))));
          ASSERT_EQ(count_leading(part, value), i - start);
          words[i] = value;
        }
      }
    });
  }
}

TEST_P(Words, FillsStayInBounds) {
  for (std::size_t size = 256; size < 400; ++size) {
    std::vector<std::uint32_t> got(size + 1);
    std::vector<std::uint32_t> want(size + 1);
    fill_consecutive(0xffffff00, std::span(got).first(size));
    std::iota(want.begin(), want.end() - 1, 0xffffff00);
    ASSERT_EQ(got, want);

    mask_words(std::span(got).first(size).subspan(1), 0xffffe00fU);
    for (std::uint32_t& word : std::span(want).first(size).subspan(1)) word &= 0xffffe00f;
    ASSERT_EQ(got, want);

    std::string text(size + 2, '.');
    fill_bytes(&text[1], size, 'x');
    ASSERT_EQ(text, '.' + std::string(size, 'x') + '.');
  }
}

INSTANTIATE_TEST_SUITE_P(, Words, ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

}  // namespace
}  // namespace castcheck
