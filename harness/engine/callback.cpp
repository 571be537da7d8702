#include "harness/engine/callback.hpp"

#include "harness/engine/words.hpp"

namespace castcheck {

Callback::Steps Callback::enumerate(unsigned worker, std::uint32_t first, std::size_t length) {
  fill_consecutive(first, {static_cast<std::uint32_t*>(inputs(worker)), length});
  return {convert(worker, 0, length), {}};
}

}  // namespace castcheck
