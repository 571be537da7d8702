#include "harness/engine/ask.hpp"

#include "harness/engine/caller.hpp"

namespace castcheck {
namespace {

// Enough to reach a subject's vector code.
constexpr std::size_t kCopies = 256;

Output call_once(const Subject& subject, Style style, std::uint64_t input, const WorkerPool& pool) {
  const Cast& cast = subject.cast;
  const SharedArray<Output> got(1);
  Pass(subject, pool).run(1, [&]<class Word, class Raw>(Worker&, Caller<Word, Raw>& caller) {
    const Outputs<Raw> outputs = caller.call(
        style, {style == Style::kWhole ? kCopies : 1, 0, 0}, [&](std::span<Word> words) {
          std::ranges::fill(words, static_cast<Word>(cast.from.word(input)));
        });
    got[0] = outputs.faults.empty() ? read_output(subject.layout, outputs.raws[0], cast.to)
                                    : Output{0, outputs.faults.front().kind};
  });
  return got[0];
}

}  // namespace

std::vector<Answer> ask(const Cast& cast, std::span<const Adapter> adapters, std::uint64_t input,
                        const WorkerPool& pool) {
  std::vector<Answer> answers;
  for (const Adapter& adapter : adapters) {
    const bool is_main = &adapter == adapters.data();
    if (!is_main && !adapter.built.library) continue;
    Answer answer{
        .id = cast.id(), .version = cast.version, .build = adapter.info.name, .rules = cast.rules};
    try {
      if (!adapter.built.library) throw Error("does not build: {}", adapter.built.error);
      const std::optional<Subject> subject = inspect(cast, adapter, pool);
      if (!subject) break;
      answer.got = call_once(*subject, is_main ? Style::kWhole : Style::kSingly, input, pool);
    } catch (const Breakdown& breakdown) {
      answer.got = breakdown.mismatch.got;
      answer.message = breakdown.text;
    } catch (const Error& error) {
      answer.message = error.what();
    }
    answers.push_back(std::move(answer));
  }
  return answers;
}

}  // namespace castcheck
