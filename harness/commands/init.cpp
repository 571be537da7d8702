#include "harness/commands/deliver.hpp"

namespace castcheck {
namespace {

constexpr std::string_view kStart =
    R"toml(# The conversions that `castcheck gate` checks. Paths are relative to this file.
# `castcheck list` shows the formats, the rules and the known libraries.

# These apply to every cast that does not set the key itself.
[defaults]
# build = "build"               # Take the compiler and flags from its compile_commands.json.
# flags = ["-O2", "-Iinclude"]  # With an -O, that build alone is checked.

# Your own formats, for `from` and `to`.
[formats]
# my8 = "custom:e3m4,bias=2,specials=fn"

# A working example. Replace it with your own.
[[cast]]
name = "example"
expr = "uint32_t(x) << 16"
from = "bf16"
to = "f32"

# [[cast]]
# name = "e4m3"
# file = "include/fp8.hpp"
# expr = "my::to_e4m3(x)"       # Or: array = "my::convert(in, out, n)"
# from = "f32"
# to = "e4m3fn"
# rule = "saturate"             # `round`, `flush`, `clamp`, `domain` and others refine it.
# sources = ["src/tables.cpp"]
# link = ["m"]

# [[type]]                      # Its casts, limits, classification and comparisons.
# file = "include/half.hpp"
# type = "my::half"
# format = "f16"

# [[cast]]                      # A function in a built library.
# name = "half"
# file = "build/libmine.so"
# symbol = "float_to_half"
# from = "f32"
# to = "f16"

# [[cast]]                      # A library that you depend on, to notice when an upgrade changes it.
# library = "c10"
# from = "f32"
# to = ["bf16", "e4m3fn"]
)toml";

}  // namespace

ExitStatus init_command(const Arguments& arguments) {
  if (fs::exists(fs::symlink_status(arguments.config))) {
    throw Error("'{}' already exists, and is left as it is", arguments.config);
  }
  require_writable(arguments.config);
  write_file(arguments.config, kStart);
  print(fmt::format("Wrote {}. Add your conversions to it, and run `castcheck gate`.\n",
                    arguments.config));
  return ExitStatus::kPass;
}

}  // namespace castcheck
