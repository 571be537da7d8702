#include "harness/engine/ask.hpp"

#include <map>

#include "harness/engine/caller.hpp"

namespace castcheck {
namespace {

// Enough to reach a subject's vector code.
constexpr std::size_t kCopies = 256;

struct Question {
  const Cast& cast;
  const Adapter& adapter;
  Style style;
  std::uint64_t input;
};

struct Reply {
  enum class State : std::uint8_t { kOpen, kLacksCast, kAnswered };

  State state = State::kOpen;
  Output got;
};

template <class Word, class Raw>
Reply call(const Question& question, const Layout& layout, Caller<Word, Raw>& caller) {
  const Shuffle::Call shape{question.style == Style::kWhole ? kCopies : 1, 0, 0};
  const Outputs<Raw> outputs = caller.call(question.style, shape, [&](std::span<Word> words) {
    std::ranges::fill(words, static_cast<Word>(question.cast.from.word(question.input)));
  });
  return {Reply::State::kAnswered, outputs.faults.empty()
                                       ? read_output(layout, outputs.raws[0], question.cast.to)
                                       : Output{0, outputs.faults.front().kind}};
}

void ask_here(const Question& question, Worker& worker, Reply& reply) {
  const std::optional<Subject> subject = inspect_here(question.cast, question.adapter);
  if (!subject) {
    reply.state = Reply::State::kLacksCast;
    return;
  }
  const SharedArray<CallRecord> record(1);
  with_caller(*subject, worker, record[0],
              [&](auto& caller) { reply = call(question, subject->layout, caller); });
}

// Starting processes is most of the cost, so the casts of one built library share a worker. No two
// libraries do: loading one can change the floating-point mode. Trouble leaves replies open.
void ask_together(std::span<const Question> questions, std::span<Reply> replies,
                  const WorkerPool& pool) {
  std::map<const FileDescriptor*, std::vector<std::size_t>> by_library;
  for (std::size_t i = 0; i < questions.size(); ++i) {
    if (const auto& library = questions[i].adapter.built.library)
      by_library[library.get()].push_back(i);
  }
  for (auto next = by_library.begin(); next != by_library.end();) {
    std::vector<std::vector<std::size_t>> wave;
    while (next != by_library.end() && wave.size() < pool.jobs) wave.push_back((next++)->second);
    try {
      pool.run(wave.size(), [&](Worker& worker) {
        for (const std::size_t i : wave[worker.index()]) ask_here(questions[i], worker, replies[i]);
      });
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): ask_alone() meets it again.
    }
  }
}

// Throws Error or Breakdown with what went wrong.
void ask_alone(const Question& question, Reply& reply, const WorkerPool& pool) {
  const Built& built = question.adapter.built;
  if (!question.adapter.exists()) throw Error("does not build: {}", built.error);
  reply.state = Reply::State::kLacksCast;
  if (const std::optional<Subject> subject = inspect(question.cast, question.adapter, pool)) {
    Pass(*subject, pool).run(1, [&](Worker&, auto& caller) {
      reply = call(question, subject->layout, caller);
    });
  }
}

}  // namespace

std::vector<Answer> ask(std::span<const Cast> casts, std::span<const std::vector<Adapter>> adapters,
                        std::uint64_t input, const WorkerPool& pool) {
  std::vector<Question> questions;
  for (std::size_t i = 0; i < casts.size(); ++i) {
    questions.push_back({casts[i], adapters[i].front(), Style::kWhole, input});
    for (const Adapter& other : std::span(adapters[i]).subspan(1)) {
      if (other.built.library) questions.push_back({casts[i], other, Style::kSingly, input});
    }
  }
  const SharedArray<Reply> replies(questions.size());
  ask_together(questions, replies, pool);

  std::vector<Answer> answers;
  for (std::size_t i = 0; i < questions.size(); ++i) {
    const Cast& cast = questions[i].cast;
    Answer answer{.id = cast.id(),
                  .version = cast.version,
                  .build = questions[i].adapter.info.name,
                  .rules = cast.rules};
    try {
      if (replies[i].state == Reply::State::kOpen) ask_alone(questions[i], replies[i], pool);
      if (replies[i].state == Reply::State::kLacksCast) continue;
      answer.got = replies[i].got;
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
