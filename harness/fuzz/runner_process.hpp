// castcheck's side of a runner: the process, and its journal.
#pragma once

#include <memory>
#include <optional>

#include "harness/build/adapters.hpp"
#include "harness/operations/ledger.hpp"
#include "harness/runner/journal.hpp"
#include "harness/system/process.hpp"

namespace castcheck {

// What a call's inputs are codes of. A dequantiser's are coded words.
inline Format call_format(const Cast& cast) {
  return cast.operation == Operation::kDequantise ? kU16 : cast.from;
}
inline Domain call_domain(const Cast& cast) {
  return cast.operation == Operation::kDequantise ? parse_domain_or_whole("", kU16) : cast.domain;
}

// Something that went wrong in a call.
struct Flaw {
  enum class Kind : std::uint8_t {
    kWrong,
    kUndefined,  // The call went on.
    // The runner died.
    kOutside,  // Of its arrays.
    kBadAccess,
    kCrash,
    kHang,
  };

  Kind kind = Kind::kWrong;
  Call call;
  std::size_t index = 0;  // Of the wrong output.
  Output got;
  Site site;
  std::size_t build = 0;
  Cause cause = Cause::kUnexplained;

  std::size_t serial = 0;     // Of the call, in its journal.
  std::optional<Case> block;  // What is wrong in a block.

  // A runner that dies names its line only on demand.
  bool is_like(const Flaw& other) const {
    return kind == other.kind && cause == other.cause &&
           (is_fatal() || site.location == other.site.location);
  }
  bool is_fatal() const { return kind >= Kind::kOutside; }
  std::uint64_t input() const { return call.inputs[index]; }
};

Site site_at(const std::string& location, const std::string& text);

// AddressSanitizer stopped the subject before its first call.
struct BadStart : Error {
  explicit BadStart(Site where)
      : Error("while the subject was loading, before any input, {} at {}", where.text,
              where.location),
        site(std::move(where)) {}
  Site site;
};

struct RunnerOptions {
  double timeout_seconds = 10;
  bool names_lines = false;  // Of a bad access or a crash. It takes a tenth of a second.
  fs::path corpus;           // With one, the runner chooses the calls.
  std::uint64_t seed = 0;
  bool repeats_plainly = false;
};

// Starts a process that stands in for a built runner.
using ForkRunner = std::function<Child(Journal&, bool searches)>;

class RunnerProcess {
 public:
  // Throws Error if the program does not start.
  RunnerProcess(const Cast& cast, const Adapter& adapter, const RunnerOptions& options,
                const ForkRunner& fork = nullptr);

  Journal& journal() const { return *journal_; }
  // Gives the runner its turn. False if it died, in the first call that is not finished.
  bool resume();

  // The complaints of the last turn; before the first, those of static initialisers.
  std::vector<Site> complaints() const;
  Call call(std::size_t index) const;
  // The sanitizers' complaints in the last turn, and then the runner's death if it died.
  std::vector<Flaw> flaws() const;

 private:
  bool wait(double timeout_seconds);
  Flaw death() const;

  RunnerOptions options_;
  FileDescriptor memory_;
  std::shared_ptr<Journal> journal_;
  Child child_;
  bool hung_ = false;
};

}  // namespace castcheck
