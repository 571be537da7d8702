// What the arguments of an assertion mean to the engine. All throw Error for bad ones.
#pragma once

#include "harness/cast/cast.hpp"
#include "harness/embed/check_lambda.hpp"
#include "harness/system/workers.hpp"

namespace castcheck::embed {

Cast cast_of(const Lambda& lambda, std::string_view from, std::string_view to,
             const Options& options);
// The rule, its parts and the domain, for a cast that has its formats.
void declare(Cast& cast, const Options& options);
WorkerPool pool_of(const Options& options);

}  // namespace castcheck::embed
