#pragma once

namespace loupe {

/// Answers the calls that come in on one descriptor, on the other. When the input ends, so does the process.
[[noreturn]] void serveCalls(int input, int output);

} // namespace loupe
