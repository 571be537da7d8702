// libFuzzer spends microseconds on each run, and the subject nanoseconds on each input. So runs of
// one input, guided by coverage and by compared values, alternate with unguided bulk calls.
#include <link.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "generators/block_values.hpp"
#include "generators/hard_cases.hpp"
#include "harness/runner/runner.hpp"
#include "oracles/hash.hpp"

extern "C" {
int LLVMFuzzerRunDriver(int* count, char*** arguments, int (*run)(const uint8_t*, std::size_t));
std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);
int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
}

namespace castcheck::runner {
namespace {

constexpr std::uint64_t kRunsPerBulk = 32;
constexpr std::size_t kBulk = 16384;
constexpr std::size_t kWindowsPerBulk = 2048;

// A file of the corpus. An expression gets the first code alone; an array gets them in turn.
struct Sample {
  static constexpr std::size_t kLongest = 320;

  std::array<std::uint64_t, 3> codes{};
  std::uint16_t length = 0;
  std::uint8_t input_offset = 0;
  std::uint8_t output_offset = 0;
  std::uint32_t pattern = 0;  // Two bits for each of 16 lanes choose its code.

  Sample(const std::uint8_t* data, std::size_t size) {
    std::copy_n(data, std::min(size, sizeof *this), reinterpret_cast<std::uint8_t*>(this));
  }
};

struct Random {
  std::uint64_t state;
  std::uint64_t operator()() { return mix(state++); }
};

// Every run of bytes in the program's code and constants, read as an input. libFuzzer sees neither
// floating-point comparisons nor those in a library that was built without it.
class Windows {
 public:
  Windows() {
    dl_iterate_phdr(
        [](dl_phdr_info* file, std::size_t, void* self) {
          if (is_systems(file->dlpi_name)) return 0;
          for (const auto& part : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
            if (part.p_type != PT_LOAD || (part.p_flags & PF_W) != 0 || part.p_filesz < 8) continue;
            static_cast<Windows*>(self)->parts_.emplace_back(
                // NOLINTNEXTLINE(performance-no-int-to-ptr)
                reinterpret_cast<const char*>(file->dlpi_addr + part.p_vaddr), part.p_filesz - 7);
          }
          return 0;
        },
        this);
    rest_ = parts_.front();
  }

  // Each is given as it is, then with the other sign, then one higher, then one lower.
  bool has_more() const { return part_ < 4 * parts_.size(); }

  // From the end down, since the subject is linked after the sanitizers.
  std::uint64_t next(const Format& from) {
    std::uint64_t word = 0;
    __builtin_memcpy(&word, &rest_.back(), sizeof word);
    const std::size_t lap = part_ / parts_.size();
    rest_ = rest_.size() > 1 ? rest_.first(rest_.size() - 1) : parts_[++part_ % parts_.size()];
    const std::uint64_t code = word >> from.padding_bits;
    return std::array{code, code ^ from.sign_bit(), code + 1, code - 1}[lap % 4];
  }

 private:
  static bool is_systems(std::string_view path) {
    return std::ranges::any_of(
        std::array{"/libc.so", "/libm.so", "/libstdc++.", "/libgcc_s.", "/ld-linux"},
        [&](const char* name) { return path.find(name) != std::string_view::npos; });
  }

  std::vector<std::span<const char>> parts_;
  std::size_t part_ = 0;
  std::span<const char> rest_;
};

class Search {
 public:
  explicit Search(Journal& journal)
      : journal_(journal),
        from_(journal.from),
        to_(journal.to),
        domain_(journal.domain.data(), journal.ranges),
        random_{mix(journal.seed)} {}

  bool is_guided() const { return is_guided_; }

  void run_guided(const Sample& sample) {
    const bool is_array = journal_.is_array;
    const std::size_t length = is_array ? 1 + (sample.length % Sample::kLongest) : 1;
    is_guided_ = true;
    call(length, manner(sample.input_offset, sample.output_offset), [&](std::size_t lane) {
      return sample.codes[(sample.pattern >> (2 * (lane % 16)) & 3) % 3 * (is_array ? 1 : 0)];
    });
    is_guided_ = false;
    ++journal_.guided_runs;
  }

  std::size_t mutate(std::uint8_t* data, std::size_t size) {
    Sample sample(data, size);
    Dice dice(random_());
    std::uint64_t& code = sample.codes[journal_.is_array ? dice.roll(3) : 0];
    switch (dice.roll(journal_.is_array ? 10 : 8)) {
      case 0: code = hard_input(from_, to_, random_); break;
      case 1: code = near_boundary(code, loose_bits(from_, to_, admitted(code)), random_()); break;
      case 2:
      case 3: code ^= std::uint64_t{1} << dice.roll(from_.bits()); break;
      case 8: sample.length = dice.roll(dice.roll(2) == 0 ? 70 : Sample::kLongest); break;
      case 9: LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(&sample.length), 8, 8); break;
      default:
        const std::size_t bytes = from_.storage_bytes();
        LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(&code), bytes, bytes);
    }
    // libFuzzer forgets what the subject does between its runs.
    if (mutations_++ % kRunsPerBulk == 0)
      journal_.is_of_blocks() ? run_block_bulk() : run_bulk(admitted(code));
    const std::size_t kept = journal_.is_array ? sizeof sample : sizeof code;
    std::copy_n(reinterpret_cast<const std::uint8_t*>(&sample), kept, data);
    return kept;
  }

 private:
  std::uint64_t admitted(std::uint64_t code) const {
    code &= low_bits(from_.bits());
    for (const CodeRange& range : domain_) {
      if (range.first <= code && code <= range.last) return code;
    }
    const CodeRange& range = domain_[mix(code) % domain_.size()];
    return range.first + (code % (range.last - range.first + 1));
  }

  Manner manner(int input_offset, int output_offset) const {
    if (!journal_.is_array || journal_.is_of_blocks()) return {};
    return {static_cast<std::uint8_t>(input_offset % Manner::kOffsets),
            static_cast<std::uint8_t>(output_offset % Manner::kOffsets)};
  }

  template <class Draw>
  void call(std::size_t length, Manner how, Draw draw) {
    if (!journal_.has_room(length)) journal_.hand_over();
    const std::span<std::uint64_t> inputs = journal_.add(length, how);
    for (std::size_t lane = 0; lane < length; ++lane) inputs[lane] = admitted(draw(lane));
    run_calls(journal_);
    if (journal_.repeats_plainly && !journal_.entries[journal_.calls - 1].is_plain())
      unrepeated_.insert(unrepeated_.end(), inputs.begin(), inputs.end());
  }

  void repeat_plainly() {
    for (; unrepeated_.size() >= Journal::kPlainCall;
         unrepeated_.resize(unrepeated_.size() - Journal::kPlainCall))
      call(Journal::kPlainCall, {}, [&](std::size_t lane) { return unrepeated_.rbegin()[lane]; });
  }

  // Inputs come in clusters around one boundary, which are cheap to draw and to judge. Clusters of
  // one give an array its most varied neighbours.
  void run_bulk(std::uint64_t sampled) {
    if (windows_.has_more())
      call(kWindowsPerBulk, {}, [&](std::size_t) { return windows_.next(from_); });
    // A call that throws is judged one input at a time, which an array function takes as a tail.
    // So each boundary also fills a call alone.
    for (int k = 0; journal_.refuses && journal_.is_array && k < 64; ++k) {
      const std::uint64_t code = hard_input(from_, to_, random_);
      call(64, {}, [&](std::size_t) { return code; });
    }
    for (std::size_t done = 0; done < kBulk;) {
      Dice dice(random_());
      const int longest = std::array{8, 70, 70, 300, 300, 1100, 1100, 4200}[dice.roll(8)];
      const std::size_t length = journal_.is_array ? 1 + dice.roll(longest) : 512;
      const std::size_t cluster = length < 70 && dice.roll(2) == 0 ? 0 : low_bits(4 + dice.roll(4));
      const int offsets = dice.roll(2) == 0 ? 1 : Manner::kOffsets;
      Manner how = manner(dice.roll(offsets), dice.roll(offsets));
      if (dice.roll(4) == 0) how.route = journal_.is_array ? Route::kAfterEmpty : Route::kSingly;
      std::uint64_t base = 0;
      std::uint64_t loose = 0;
      call(length, how, [&](std::size_t lane) {
        if ((lane & cluster) != 0) {
          // As often near either end of the loose bits as far from them.
          const std::uint64_t noise = random_();
          return base ^ ((((noise & loose) >> (noise >> 59)) ^ (0 - (lane & 1))) & loose);
        }
        const std::uint64_t code =
            done + lane == 0 ? sampled : admitted(hard_input(from_, to_, random_));
        const int dropped = std::max(from_.fraction_bits - to_.fraction_bits, 0);
        loose = low_bits(from_.is_nan(code) ? dropped : loose_bits(from_, to_, code));
        base = code & ~loose;
        return code;
      });
      done += length;
    }
    repeat_plainly();
  }

  // Each window fills a block, so that it is the maximum.
  void run_block_bulk() {
    std::uint64_t window = 0;
    if (windows_.has_more()) {
      call(Journal::kLongestCall, {}, [&](std::size_t lane) {
        return lane % journal_.blocks.size() == 0 ? window = windows_.next(from_) : window;
      });
    }
    for (std::size_t done = 0; done < kBulk;) {
      const std::vector<std::uint64_t> words = random_call(journal_.blocks, random_);
      call(words.size(), {}, [&](std::size_t lane) { return words[lane]; });
      done += words.size();
    }
  }

  Journal& journal_;
  Format from_;
  Format to_;
  std::span<const CodeRange> domain_;
  Random random_;
  Windows windows_;
  std::vector<std::uint64_t> unrepeated_;
  std::uint64_t mutations_ = 0;
  bool is_guided_ = false;
};

Search* current = nullptr;

}  // namespace

int search(Journal& journal, int count, char** arguments) {
  static Search only(journal);
  current = &only;
  return LLVMFuzzerRunDriver(&count, &arguments, LLVMFuzzerTestOneInput);
}

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-*)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  current->run_guided({data, size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t,
                                               unsigned) {
  return current->mutate(data, size);
}

// The linker sends the subject's comparisons here, since tracing one costs more than most
// conversions. libFuzzer tells them apart by return address, so these must be tail calls.
#define CASTCHECK_TRACE(name, First, Second)                                        \
  extern "C" void __real___sanitizer_cov_trace_##name(First, Second);               \
  extern "C" void __wrap___sanitizer_cov_trace_##name(First first, Second second) { \
    if (current != nullptr && current->is_guided())                                 \
      __real___sanitizer_cov_trace_##name(first, second);                           \
  }
#define CASTCHECK_TRACE_COMPARISONS(bytes, Word) \
  CASTCHECK_TRACE(cmp##bytes, Word, Word) CASTCHECK_TRACE(const_cmp##bytes, Word, Word)

CASTCHECK_TRACE_COMPARISONS(1, std::uint8_t)
CASTCHECK_TRACE_COMPARISONS(2, std::uint16_t)
CASTCHECK_TRACE_COMPARISONS(4, std::uint32_t)
CASTCHECK_TRACE_COMPARISONS(8, std::uint64_t)
CASTCHECK_TRACE(switch, std::uint64_t, std::uint64_t*)
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-*)

}  // namespace castcheck::runner
