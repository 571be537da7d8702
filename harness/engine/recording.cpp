#include "harness/engine/recording.hpp"

#include "harness/engine/words.hpp"

namespace castcheck {

bool Recording::is_refusal(std::uint64_t position) const {
  return (marks[position].load(std::memory_order_relaxed) & kMisplaced) != 0 &&
         load_word(raws.data(), position, layout.bytes) ==
             static_cast<std::uint64_t>(Output::Kind::kRefused);
}

Observed Recording::observed(const Format& to) const {
  const auto is_misplaced = [](const std::atomic<std::uint8_t>& mark) {
    return (mark.load(std::memory_order_relaxed) & kMisplaced) != 0;
  };
  return {InputView::of(inputs), [=, this](std::uint64_t begin, std::uint64_t limit) {
            return with_word(layout.bytes, [&]<class Raw>(Raw) -> Run {
              const std::span<const Raw> rest(raws_as<Raw>() + begin, limit - begin);
              if (is_misplaced(marks[begin])) {
                std::size_t length = 1;
                while (length < rest.size() && rest[length] == rest[0] &&
                       is_misplaced(marks[begin + length]))
                  ++length;
                return {begin, begin + length, {0, static_cast<Output::Kind>(rest[0])}};
              }
              // Only a raw word that is also a kind can stand for one.
              auto run = marks.subspan(begin, count_leading(rest, rest[0]));
              if (rest[0] >= static_cast<Raw>(Output::Kind::kUnwritten) &&
                  rest[0] <= static_cast<Raw>(Output::Kind::kRefused)) {
                run = {run.begin(), std::ranges::find_if(run, is_misplaced)};
              }
              return {begin, begin + run.size(), read_output(layout, rest[0], to)};
            });
          }};
}

}  // namespace castcheck
