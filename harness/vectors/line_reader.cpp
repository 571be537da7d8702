#include "harness/vectors/line_reader.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <regex>

#include "harness/system/process.hpp"
#include "oracles/names.hpp"

namespace castcheck {
namespace {

constexpr std::size_t kLongestLine = 1 << 16;

// A hex digit's value, or the kind of any other character.
enum Letter : std::uint8_t { kBlank = 16, kSeparator, kLineEnd, kComment, kQuote, kOther };
constexpr std::array<std::uint8_t, 256> kLetters = [] {
  std::array<std::uint8_t, 256> letters{};
  letters.fill(kOther);
  for (std::uint8_t i = 0; i < 16; ++i)
    letters["0123456789abcdef"[i]] = letters["0123456789ABCDEF"[i]] = i;
  letters[' '] = letters['\t'] = kBlank;
  letters[','] = letters[';'] = kSeparator;
  letters['\n'] = letters['\r'] = kLineEnd;
  letters['#'] = letters['/'] = kComment;
  letters['"'] = kQuote;
  return letters;
}();
std::uint8_t letter(char c) { return kLetters[static_cast<unsigned char>(c)]; }

// Up to 16 digits, after any 0x. Moves past them.
bool scan_hex(const char*& at, std::uint64_t& value) {
  if ((at[1] | ' ') == 'x' && at[0] == '0') at += 2;
  const char* const start = at;
  for (value = 0; letter(*at) < 16; ++at) value = (value << 4) | letter(*at);
  return at != start && at - start <= 16;
}

// Moves past the text, if it comes next. It has no line end, so this stays within a line.
bool skip(const char*& at, std::string_view text) {
  return std::ranges::all_of(text, [&](char c) { return *at++ == c; });
}

// Also 32'h3f80_0000, as Verilog has it.
std::optional<std::uint64_t> parse_hex(std::string_view text) {
  const std::size_t size = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto mark = text.substr(size, 2);
  if (mark == "'h" || mark == "'H") {
    text.remove_prefix(size + 2);
  } else if (text.starts_with("0x") || text.starts_with("0X")) {
    text.remove_prefix(2);
  }
  if (text.empty() || text.front() == '_') return std::nullopt;
  std::uint64_t value = 0;
  for (const char c : text) {
    if (c == '_') continue;
    if (letter(c) >= 16 || value >> 60 != 0) return std::nullopt;
    value = (value << 4) | letter(c);
  }
  return value;
}

bool has_unknown_digits(std::string_view text) {
  static const std::regex kNumber("(0x|[0-9]{0,3}'h)?[0-9a-fxz?_]{1,64}", std::regex::icase);
  return std::regex_match(text.begin(), text.end(), kNumber) &&
         text.substr(text.starts_with("0x") || text.starts_with("0X") ? 2 : 0)
                 .find_first_of("xXzZ?") != std::string_view::npos;
}

std::string_view unwrapped(std::string_view field) {
  const auto is_wrapping = [](char c) { return letter(c) == kBlank || letter(c) == kQuote; };
  while (!field.empty() && is_wrapping(field.front())) field.remove_prefix(1);
  while (!field.empty() && is_wrapping(field.back())) field.remove_suffix(1);
  return field;
}

// Commas and semicolons part the fields of a line that has any, and then a field may be empty.
void split_fields(std::string_view line, std::vector<std::string_view>& fields) {
  fields.clear();
  std::size_t start = 0;
  bool is_quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const std::uint8_t kind = letter(line[i]);
    if (kind == kQuote) is_quoted = !is_quoted;
    if (kind <= kBlank || is_quoted) continue;
    if (kind == kSeparator) {
      fields.push_back(unwrapped(line.substr(start, i - start)));
      start = i + 1;
    } else if (line[i] == '#' || (kind == kComment && line.substr(i, 2) == "//")) {
      line = line.substr(0, i);
    }
  }
  if (!fields.empty()) {
    fields.push_back(unwrapped(line.substr(start)));
    while (!fields.empty() && fields.back().empty()) fields.pop_back();
    return;
  }
  for (line = unwrapped(line); !line.empty();) {
    const auto* const end = std::ranges::find(line, kBlank, letter);
    fields.push_back(unwrapped({line.begin(), end}));
    line = unwrapped({end, line.end()});
  }
}

// A row of unknown bits, such as a simulator prints before its reset, is no header. The formats'
// names are one, though f32 and bf16 are hex.
bool is_header(std::span<const std::string_view> fields, const Format& from, const Format& to) {
  const auto looks_numeric = [](std::string_view field) {
    return parse_hex(field) || has_unknown_digits(field);
  };
  if (std::ranges::equal(fields, std::array{name_of(from), name_of(to)}, {}, lower_case))
    return true;
  return !std::ranges::all_of(fields, looks_numeric) &&
         std::ranges::none_of(fields, [&](std::string_view field) {
           return (field.size() > 1 && looks_numeric(field)) ||
                  (!field.empty() && letter(field.front()) < 10);
         });
}

// The only column whose name has one of these words, if there is just one.
std::optional<std::size_t> column_named(std::span<const std::string> header, const char* words) {
  const std::regex name(fmt::format("(.*[^a-z])?({})([^a-z].*)?", words));
  const auto fits = [&](const std::string& one) {
    return one.size() < 100 && std::regex_match(one, name);
  };
  if (std::ranges::count_if(header, fits) != 1) return std::nullopt;
  return std::ranges::find_if(header, fits) - header.begin();
}

// The file that `vectors` writes has no output column, so there the expected one stands for it.
std::optional<Columns> columns_in(std::span<const std::string> header) {
  if (std::ranges::equal(header, std::array{"input", "expected", "accept"})) return Columns{0, 1};
  std::vector<std::string> names(header.begin(), header.end());
  for (std::string& name : names) {
    if (name.find("exp") != std::string::npos || name.find("ref") != std::string::npos ||
        name.find("want") != std::string::npos || name.find("gold") != std::string::npos)
      name.clear();
  }
  const auto input = column_named(names, "input|in|operand");
  const auto output = column_named(names, "output|out|got|actual|result");
  if (input && output && input != output) return Columns{*input, *output};
  return std::nullopt;
}

}  // namespace

LineReader::LineReader(const fs::path& path, const Format& from, const Format& to,
                       std::optional<Columns> columns)
    : name_(path == "-" ? "standard input" : path.string()),
      file_(path == "-" ? FileDescriptor(dup(STDIN_FILENO)) : FileDescriptor(path, O_RDONLY)),
      from_(from),
      to_(to),
      columns_(columns),
      buffer_((2 * kLongestLine) + 2) {}

std::span<const Reading> LineReader::next() {
  readings_.clear();
  while (readings_.empty() && refill()) {
    const char* const end = buffer_.data() + lines_end_;
    for (const char* at = buffer_.data(); at != end;) {
      if (!slots_.empty()) at = read_like_last(at);
      if (at == end) break;
      const char* const stop = std::ranges::find(at, end, kLineEnd, letter);
      ++line_;
      read_line({at, stop});
      at = stop + (stop[0] == '\r' && stop + 1 != end && stop[1] == '\n' ? 2 : 1);
    }
  }
  return readings_;
}

// False at the end of the file. Else the buffer starts with whole lines, if it has any.
bool LineReader::refill() {
  if (is_at_end_) return false;
  size_ -= lines_end_;
  std::memmove(buffer_.data(), buffer_.data() + lines_end_, size_);
  if (size_ > kLongestLine) {
    ++line_;
    refuse(fmt::format("it is longer than {} bytes", kLongestLine));
  }
  // Unlike read, poll returns on Ctrl-C.
  for (pollfd wait{file_.number(), POLLIN, 0}; poll(&wait, 1, 100) <= 0;) throw_if_interrupted();
  throw_if_interrupted();
  const ssize_t count = read(file_.number(), buffer_.data() + size_, kLongestLine);
  if (count < 0) throw Error("cannot read '{}': {}", name_, std::strerror(errno));
  size_ += count;
  is_at_end_ = count == 0;
  if (is_at_end_) buffer_[size_++] = '\n';
  // A last CR waits for its LF.
  lines_end_ = size_ - (buffer_[size_ - 1] == '\r' ? 1 : 0);
  while (lines_end_ != 0 && letter(buffer_[lines_end_ - 1]) != kLineEnd) --lines_end_;
  return true;
}

// Reads on for as long as the lines differ from the last one only in their numbers.
const char* LineReader::read_like_last(const char* at) {
  const char* const end = buffer_.data() + lines_end_;
  const int padding = from_.padding_bits;
  const std::uint64_t input_mask = from_.word(low_bits(from_.bits()));
  const std::uint64_t raw_mask = low_bits(8 * to_.storage_bytes());
  const std::size_t before = readings_.size();
  for (const char* next = at; at != end; at = ++next) {
    std::array<std::uint64_t, 3> words{};
    const bool fits = std::ranges::all_of(slots_, [&](const Slot& slot) {
      return skip(next, slot.before) && scan_hex(next, words[slot.role]);
    });
    if (!fits || !skip(next, tail_)) break;
    if (*next == '\r' && next + 1 != end) ++next;
    if (*next != '\n' || (words[0] & ~input_mask) != 0 || words[1] > raw_mask) break;
    readings_.push_back({words[0] >> padding, words[1]});
  }
  line_ += readings_.size() - before;
  return at;
}

void LineReader::remember_shape(std::string_view line) {
  const Columns& columns = columns_.value();
  slots_.clear();
  const char* rest = line.begin();
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const std::size_t role = std::ranges::find(columns, i) - columns.begin();
    const char* end = fields_[i].begin();
    if (std::uint64_t ignored = 0; scan_hex(end, ignored) && end == fields_[i].end()) {
      slots_.push_back({{std::exchange(rest, end), fields_[i].begin()}, role});
    } else if (role < columns.size()) {
      slots_.clear();
      return;
    }
  }
  tail_.assign(rest, line.end());
}

void LineReader::read_line(std::string_view line) {
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  if (line_ == 1 && line.find('\0') != std::string_view::npos)
    refuse("it has a zero byte, as UTF-16 and binary files do; save it as ASCII or UTF-8 text");
  split_fields(line, fields_);
  if (fields_.empty()) return;
  if (width_ == 0) read_first_row();
  // Files that were joined each bring their header.
  if (std::ranges::equal(fields_, header_)) return;
  const auto [input, output] = columns_.value();
  const bool is_ragged = fields_.size() != width_ && line.find_first_of(",;") == std::string::npos;
  if (is_ragged || fields_.size() > width_ || fields_.size() <= std::max(input, output)) {
    refuse(fmt::format("'{:.60}' has {} column(s), and the first row {}", line, fields_.size(),
                       width_));
  }
  const std::uint64_t word = read_word(input, from_, "input");
  const std::uint64_t code = (word >> from_.padding_bits) & low_bits(from_.bits());
  if (from_.word(code) != word)
    refuse(fmt::format("the input '{}' is no code of {}", fields_[input], name_of(from_)));
  readings_.push_back({code, read_word(output, to_, "output")});
  remember_shape(line);
}

// Among three columns, the expected output could be taken for the device's. So nothing is guessed.
void LineReader::read_first_row() {
  width_ = fields_.size();
  std::vector<std::string> names;
  if (is_header(fields_, from_, to_)) {
    header_.assign(fields_.begin(), fields_.end());
    std::ranges::transform(fields_, std::back_inserter(names), lower_case);
  }
  if (!columns_) columns_ = columns_in(names);
  if (!columns_ && width_ == 2) columns_ = {0, 1};
  if (columns_ && std::ranges::max(*columns_) < width_) return;
  const std::string row = fmt::format("{}", fmt::join(fields_, " "));
  if (columns_ || width_ == 1)
    refuse(fmt::format("'{:.60}' has only {} column(s); a comment starts with #", row, width_));
  refuse(
      fmt::format("'{:.60}' has {} columns. Say which are the input and the device's output, as "
                  "in --columns 1,2, or name them `input` and `output` in a header row",
                  row, width_));
}

std::uint64_t LineReader::read_word(std::size_t column, const Format& format,
                                    const char* role) const {
  const std::string_view text = fields_[column];
  const std::optional<std::uint64_t> word = parse_hex(text);
  if (word && *word <= low_bits(8 * format.storage_bytes())) return *word;
  if (word) refuse(fmt::format("the {} '{:.40}' is too wide for {}", role, text, name_of(format)));
  refuse(fmt::format("the {} '{:.40}' {}", role, text,
                     has_unknown_digits(text)
                         ? "has an x or z digit: those bits are unknown or undriven"
                         : "is no hex number of up to 64 bits"));
}

void LineReader::refuse(const std::string& cause) const {
  throw Error("{}: line {}: {}", name_, line_, cause);
}

}  // namespace castcheck
