#include "tests/fuzz/exercise.h"

#include <cstdlib>
#include <fstream>

// Runs in a folder that holds the shards and external data that its seeds name.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    std::ofstream("input", std::ios::binary).write(bytes, static_cast<std::streamsize>(size));
    try {
        loupe::test::exerciseReaders("input", ".");
    } catch (const loupe::Error& error) {
        if (error.cause() == "there is not enough memory" || error.cause().starts_with("vector::")) {
            std::abort(); // a size was used before it was checked
        }
    }
    return 0;
}
