// Draws calls of hard inputs for a subject in this program, judges them, and offers simpler ones.
// Users' code includes this, so it names nothing of the engine's.
#pragma once

#include <cstdint>
#include <memory>

#include "harness/embed/check_lambda.hpp"
#include "oracles/call.hpp"

namespace castcheck::embed {

class Sampler {
 public:
  virtual ~Sampler() = default;

  // `size` is RapidCheck's, from 0 to about 100.
  virtual Call draw(std::uint64_t seed, int size) const = 0;
  // The simplest first. After a hang there are none, as each might cost another timeout.
  virtual std::vector<Call> simpler(const Call& call) const = 0;
  virtual Outcome check(const Call& call) = 0;
};

// This and check() throw std::runtime_error for what cannot be checked.
std::unique_ptr<Sampler> sampler_for(const Lambda& lambda, std::string_view from,
                                     std::string_view to, const Options& options);

}  // namespace castcheck::embed
