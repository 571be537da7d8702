// One PTX instruction as an expression. Its result, of that type and constraint, is operand %0.
#pragma once

#define PTX(type, constraint, text, ...)          \
  [&] {                                           \
    type result;                                  \
    asm(text : constraint(result) : __VA_ARGS__); \
    return result;                                \
  }()
#define PTX16(text, ...) PTX(unsigned short, "=h", text, __VA_ARGS__)
#define PTX32(text, ...) PTX(unsigned, "=r", text, __VA_ARGS__)
