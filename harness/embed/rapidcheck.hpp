// <castcheck/rapidcheck.hpp>: conformance as a RapidCheck property.
//
//   RC_GTEST_PROP(Narrow, F16, ()) { castcheck::assert_conforms(to_f16, "f64", "f16"); }
#pragma once

#include <ostream>

#include "generators/rapidcheck.hpp"
#include "harness/embed/gtest.hpp"
#include "harness/embed/sampler.hpp"
// It needs GoogleTest first.
#include <rapidcheck/gtest.h>

namespace castcheck {

// RapidCheck finds it by its name.
inline void showValue(const Call& call, std::ostream& out) {
  out << call.inputs.size() << (call.inputs.size() == 1 ? " input" : " inputs");
}

namespace embed {

inline rc::Gen<Call> calls(const std::shared_ptr<const Sampler>& sampler) {
  return [=](rc::Random random, int size) {
    return rc::shrinkable::shrinkRecur(sampler->draw(random.next(), size), [=](const Call& call) {
      return rc::seq::fromContainer(sampler->simpler(call));
    });
  };
}

}  // namespace embed

// Inside a property, draws one call of hard inputs and fails if an output is wrong. The arguments
// are those of conforms(). What cannot be checked fails, and says why.
template <class Subject>
void assert_conforms(Subject subject, std::string_view from, std::string_view to,
                     const Options& options = {}) {
  const std::shared_ptr<embed::Sampler> sampler =
      embed::sampler_for(embed::lambda_of<Subject>(embed::Signature<Subject>{}), from, to, options);
  const Call call = *embed::calls(sampler).as("call");
  embed::current_subject<Subject> = std::addressof(subject);
  const embed::Outcome outcome = sampler->check(call);
  embed::current_subject<Subject> = nullptr;
  if (!outcome.passed) RC_FAIL(outcome.text);
}

}  // namespace castcheck
