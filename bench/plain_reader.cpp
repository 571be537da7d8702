// What bench/vectors.py sets beside `verify`: a loop that only reads the two numbers of each line.
#include <cstdio>

int main() {
  unsigned long long input = 0;
  unsigned long long output = 0;
  unsigned long long sum = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
  while (std::scanf("%llx %llx", &input, &output) == 2) sum += input ^ output;
  std::printf("%llx\n", sum);
}
