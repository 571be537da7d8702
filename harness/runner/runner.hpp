// The runner's side of the journal. This folder is linked into the subject's program, and is not
// instrumented itself.
#pragma once

#include "harness/runner/journal.hpp"

namespace castcheck::runner {

// Makes the journal's calls that are not finished.
void run_calls(Journal& journal);

// Lets libFuzzer choose the calls. Only a program that was built for fuzzing has it.
[[gnu::weak]] int search(Journal& journal, int count, char** arguments);

}  // namespace castcheck::runner
