#pragma once

#include <sys/types.h>

namespace loupe::test {

/// The engine that a process has started. Zero if it has none.
pid_t engineOf(pid_t parent);
/// A zombie is not.
bool isAlive(pid_t process);
/// To this test's own engine, which must be running.
void signalEngine(int signal);

} // namespace loupe::test
