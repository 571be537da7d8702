// HTML that is safe by construction. Tags come only from patterns, which are constants of the
// program. Every string that fills a pattern is escaped, for text and for a quoted attribute alike.
#pragma once

#include <fmt/format.h>

#include <concepts>
#include <string>
#include <string_view>

namespace castcheck::html {

// Valid UTF-8 without markup. A stray byte, a control character other than tab and newline, or a
// character that reorders the text around it becomes U+FFFD.
std::string escaped(std::string_view text);

template <class T>
concept Number = (std::integral<T> || std::floating_point<T>) && !std::same_as<T, char>;

class Markup {
 public:
  // Only text that is known at compile time converts to this.
  struct Literal {
    consteval Literal(const char* constant) : text(constant) {}
    std::string_view text;
  };

  // One of fmt's, checked at compile time against what fills it.
  template <class... Args>
  struct Pattern {
    consteval Pattern(const char* constant) : text(constant) {}
    fmt::format_string<std::conditional_t<Number<Args>, Args, std::string>...> text;
  };

  Markup() = default;
  // Braces mean nothing here.
  explicit Markup(Literal literal) : source_(literal.text) {}
  template <class... Args>
  Markup(Pattern<std::type_identity_t<Args>...> pattern, const Args&... args)
    requires(sizeof...(Args) > 0)
      : source_(fmt::format(pattern.text, filling(args)...)) {}

  Markup& operator+=(const Markup& more) {
    source_ += more.source_;
    return *this;
  }
  bool empty() const { return source_.empty(); }
  const std::string& source() const { return source_; }

 private:
  static std::string filling(const Markup& markup) { return markup.source_; }
  static std::string filling(std::string_view text) { return escaped(text); }
  static auto filling(Number auto number) { return number; }

  std::string source_;
};
static_assert(!std::is_constructible_v<Markup, std::string>);
static_assert(!std::is_constructible_v<Markup, std::string_view, int>);

}  // namespace castcheck::html
