#include "harness/runner/runner.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "harness/adapter/abi.h"
#include "harness/engine/words.hpp"
#include "harness/runner/block_calls.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void __asan_poison_memory_region(const volatile void* start, std::size_t size);
void __asan_unpoison_memory_region(const volatile void* start, std::size_t size);
void __ubsan_get_current_report_data(const char** kind, const char** text, const char** file,
                                     unsigned* line, unsigned* column, char** address);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace castcheck::runner {
namespace {

constexpr std::size_t kMargin = 4096;
constexpr std::size_t kRoom = (Journal::kLongestCall * 8) + (2 * kMargin);

Journal* shared = nullptr;
Journal::Complaints early;  // Of static initialisers.
const castcheck_entry* subject = nullptr;
BlockFunction* block_subject = nullptr;
// The subject may touch only its part of these. AddressSanitizer sees to that in code that it
// compiled, and guard words catch the writes of any other.
alignas(4096) std::array<std::array<std::byte, kRoom>, 2> rooms;

struct Poisoner {
  const void* start;
  std::size_t size;
  ~Poisoner() { __asan_poison_memory_region(start, size); }
};

template <class Word, class Raw>
class Invocation {
 public:
  Invocation(Journal& journal, const Journal::Entry& entry)
      : journal_(journal),
        entry_(entry),
        in_(reinterpret_cast<Word*>(&rooms[0][kMargin]) + entry.manner.input_offset),
        out_(reinterpret_cast<Raw*>(&rooms[1][kMargin]) + entry.manner.output_offset) {}

  void run() {
    if (!journal_.refuses) return run_whole();
    try {
      run_whole();
    } catch (...) {
      // A throw ends a whole call, so each of its inputs is then tried alone.
      for (std::uint32_t i = 0; i < entry_.length; ++i) {
        try {
          if (entry_.length == 1) throw;
          Invocation(journal_, {entry_.first + i, 1, entry_.manner}).run_whole();
        } catch (...) {
          journal_.faults[entry_.first + i] = Output::Kind::kRefused;
        }
      }
    }
  }

 private:
  static constexpr auto kPrefill = static_cast<Raw>(0xa5a5a5a5a5a5a5a5);
  static constexpr std::size_t kGuard = 128 / sizeof(Raw);

  void run_whole() {
    const std::size_t length = entry_.length;
    std::uint64_t* raws = &journal_.raws[entry_.first];
    Output::Kind* faults = &journal_.faults[entry_.first];
    std::fill_n(faults, length, Output::Kind::kCode);
    const bool is_idle = entry_.manner.route != Route::kAfterEmpty || call(0, kPrefill);
    const bool kept_inside = call(length, kPrefill) && is_idle;
    std::copy_n(out_, length, raws);
    if (!journal_.is_array) return;
    // The prefill is also a valid output, so only a second one tells what was left unwritten.
    if (std::count(raws, raws + length, kPrefill) != 0) {
      constexpr auto kOther = static_cast<Raw>(~kPrefill);
      call(length, kOther);
      for (std::size_t i = 0; i < length; ++i) {
        if (raws[i] == kPrefill && out_[i] == kOther) faults[i] = Output::Kind::kUnwritten;
      }
    }
    if (!kept_inside) faults[length - 1] = Output::Kind::kOverrun;
  }

  // False if it wrote outside its outputs.
  bool call(std::size_t length, Raw prefill) {
    const std::uint64_t* inputs = &journal_.inputs[entry_.first];
    const int padding = journal_.from.padding_bits;
    castcheck_convert* convert =
        entry_.manner.route == Route::kSingly ? subject->convert_singly : subject->convert;
    Word* in = in_;
    Raw* out = out_;
    for (std::size_t i = 0; i < length; ++i) in[i] = static_cast<Word>(inputs[i] << padding);

    // Not memset, which the sanitizer would refuse on the guards.
    for (Raw* at = out - kGuard; journal_.is_array && at < out + length + kGuard; ++at)
      *at = prefill;

    // The subject may throw.
    const Poisoner after_in{in - 8, (length + 16) * sizeof(Word)};
    const Poisoner after_out{out - 8, (length + 16) * sizeof(Raw)};
    __asan_unpoison_memory_region(in, length * sizeof(Word));
    __asan_unpoison_memory_region(out, length * sizeof(Raw));
    convert(in, out, length);

    const auto is_intact = [&](const Raw* guard) {
      return std::count(guard, guard + kGuard, prefill) == kGuard;
    };
    return is_intact(out - kGuard) && is_intact(out + length);
  }

  Journal& journal_;
  Journal::Entry entry_;
  Word* in_;
  Raw* out_;
};

void introduce(Journal& journal) {
  void* entry = dlsym(RTLD_DEFAULT, journal.entry_symbol.data());
  if (entry == nullptr) return;
  if (journal.is_of_blocks()) {
    block_subject = reinterpret_cast<BlockFunction*>(entry);
    journal.result_type = sizeof(std::uint64_t);
  } else {
    subject = reinterpret_cast<const castcheck_entry* (*)()>(entry)();
    journal.result_type = subject->result_type();
  }
  Dl_info home{};
  if (dladdr(dlsym(RTLD_DEFAULT, journal.exported_symbol.data()), &home) != 0)
    std::snprintf(journal.exporter.data(), journal.exporter.size(), "%s", home.dli_fname);
  journal.arrays = {reinterpret_cast<std::uintptr_t>(rooms.begin()),
                    reinterpret_cast<std::uintptr_t>(rooms.end())};
  __asan_poison_memory_region(rooms.data(), sizeof rooms);
}

}  // namespace

void run_calls(Journal& journal) {
  if (journal.is_of_blocks()) {
    run_block_calls(journal, /*is_remote=*/false,
                    [](const BlockArrays& arrays, std::size_t length) {
                      arrays.pass_to(block_subject, length);
                    });
    return;
  }
  with_word(journal.from.storage_bytes(), [&]<class Word>(Word) {
    with_word(journal.result_type % CASTCHECK_KIND_SCALE, [&]<class Raw>(Raw) {
      for (; journal.finished < journal.calls; ++journal.finished) {
        Invocation<Word, Raw>(journal, journal.entries[journal.finished]).run();
        journal.beats.store(journal.beats.load(std::memory_order_relaxed) + 1,
                            std::memory_order_release);
      }
    });
  });
}

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" void __ubsan_on_report() {
  Journal::Complaints& all = shared == nullptr ? early : shared->complaints;
  if (all.count == all.items.size()) return;
  const char* kind = nullptr;
  const char* text = nullptr;
  const char* file = nullptr;
  unsigned line = 0;
  unsigned column = 0;
  char* address = nullptr;
  __ubsan_get_current_report_data(&kind, &text, &file, &line, &column, &address);
  Journal::Complaint& complaint = all.items[all.count++];
  complaint.call = shared == nullptr ? 0 : shared->finished;
  std::snprintf(complaint.location.data(), complaint.location.size(), "%s:%u:%u", file, line,
                column);
  std::snprintf(complaint.text.data(), complaint.text.size(), "%s", text);
}

// The linker starts here, whatever `main` there is. The first argument is the journal's file, and
// any others are libFuzzer's.
extern "C" int __wrap_main(int count, char** arguments) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  void* memory = mmap(nullptr, sizeof(Journal), PROT_READ | PROT_WRITE, MAP_SHARED,
                      open(arguments[1], O_RDWR | O_CLOEXEC), 0);
  if (memory == MAP_FAILED) {
    std::perror("cannot map the journal");
    return 1;
  }
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  Journal& journal = *(shared = static_cast<Journal*>(memory));
  journal.complaints.count = early.count;
  std::copy_n(early.items.begin(), early.count, journal.complaints.items.begin());
  introduce(journal);
  journal.hand_over();
  if (count > 2) return search(journal, count - 1, arguments + 1);
  for (;; journal.hand_over()) run_calls(journal);
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace castcheck::runner
