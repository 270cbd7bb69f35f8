#pragma once

// Marks a loop-heavy function that does not throw. GCC compiles it twice, with all that it calls, and picks
// the AVX2 copy where the processor has it. That happens before ThreadSanitizer has started.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define LOUPE_VECTORISED __attribute__((target_clones("avx2", "default"), flatten))
#else
#define LOUPE_VECTORISED
#endif
