#include "harness/fuzz/python_runner.hpp"

#include <unistd.h>

#include "generators/block_values.hpp"
#include "harness/python/blocks.hpp"
#include "harness/runner/block_calls.hpp"

namespace castcheck {
namespace {

[[noreturn]] void give_up(const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  _exit(1);
}

void serve(const BlockSubject& subject, Journal& journal, bool searches) {
  const auto call = [&](const BlockArrays& arrays, std::size_t length) {
    try {
      subject.call(arrays, length);
    } catch (const Failed& failed) {
      if (failed.kind == Failure::Kind::kThrow && length % arrays.claim.size() != 0) throw;
      give_up(failed);
    } catch (const Error& error) {
      give_up(error);
    }
  };
  auto random = [state = mix(journal.seed)]() mutable { return mix(state++); };
  for (;;) {
    journal.hand_over();
    while (searches && journal.has_room(Journal::kLongestCall)) {
      const BlockWords words = random_call(journal.blocks, random);
      std::ranges::copy(words, journal.add(words.size(), {}).begin());
    }
    run_block_calls(journal, subject.is_remote, call);
  }
}

}  // namespace

std::vector<Instrumented> load_python_build(const Cast& cast, python::Servers& servers,
                                            Adapter& adapter, double timeout_seconds,
                                            Result& result) {
  const double timeout = cast.timeout_seconds.value_or(timeout_seconds);
  if (!try_python_blocks(cast, servers, {.timeout_seconds = timeout})) return {};
  result.builds = {adapter.info = servers.build()};
  const auto fork = [&](Journal& journal, bool searches) {
    servers.build();  // A crash or a hang costs the process.
    return Child::fork([&] { serve(python_block_subject(cast, servers, 0), journal, searches); });
  };
  return {{.subject = {cast, adapter, {}}, .timeout_seconds = timeout, .fork = fork}};
}

}  // namespace castcheck
