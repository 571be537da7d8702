// Reads a device's results as text: on each line an input and its output, in hex. docs/vectors.md
// has the forms that it takes. A line that it cannot read is an Error that gives its number.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/system/files.hpp"
#include "oracles/format.hpp"

namespace castcheck {

struct Reading {
  std::uint64_t input = 0;  // A code.
  std::uint64_t raw = 0;    // The target's stored word.
};

using Columns = std::array<std::size_t, 2>;  // Of the input and the output, from 0.

class LineReader {
 public:
  // The path - is standard input.
  LineReader(const fs::path& path, const Format& from, const Format& to,
             std::optional<Columns> columns);

  // Empty at the end. They last until the next call.
  std::span<const Reading> next();

  const std::string& name() const { return name_; }

 private:
  // A plain hex number in a line.
  struct Slot {
    std::string before;
    std::size_t role;  // 0 for the input, 1 for the output, else 2.
  };

  bool refill();
  const char* read_like_last(const char* at);
  void remember_shape(std::string_view line);
  void read_line(std::string_view line);
  void read_first_row();
  std::uint64_t read_word(std::size_t column, const Format& format, const char* role) const;
  [[noreturn]] void refuse(const std::string& cause) const;

  std::string name_;
  FileDescriptor file_;
  Format from_;
  Format to_;
  std::optional<Columns> columns_;
  std::size_t width_ = 0;  // The columns of the first row.
  std::vector<std::string> header_;
  std::vector<Slot> slots_;  // Of the last line that was read in full,
  std::string tail_;         // and what follows them.

  std::vector<char> buffer_;
  std::size_t lines_end_ = 0;  // The whole lines in the buffer end here,
  std::size_t size_ = 0;       // and the start of the next one here.
  bool is_at_end_ = false;
  std::uint64_t line_ = 0;
  std::vector<std::string_view> fields_;
  std::vector<Reading> readings_;
};

}  // namespace castcheck
