#include "tests/fuzz/exercise.h"

#include <cstdlib>
#include <fstream>

namespace {

/// One of DeepSpeed's files takes the place of the first rank's, in a copy of each stage's folder.
void exerciseAsRank(std::string_view bytes) {
    const bool isOfModel = loupe::contains(bytes, "param_shapes");
    if (!isOfModel && !loupe::contains(bytes, "partition_count")) {
        return;
    }
    const bool isStageThree = loupe::contains(bytes, isOfModel ? "zero_pp_rank" : "fp32_flat_groups");
    const loupe::Path step = isStageThree ? "zero3/global_step3" : "zero2/global_step3";
    const loupe::Path file =
        step / fmt::format("{}mp_rank_00_{}_states.pt", isOfModel && !isStageThree ? "" : "zero_pp_rank_0_",
                           isOfModel ? "model" : "optim");
    const std::string original = loupe::openFile(file).readAll();
    std::ofstream(file, std::ios::binary) << bytes;
    try {
        loupe::test::exerciseReaders(step);
    } catch (const loupe::Error&) {
        std::ofstream(file, std::ios::binary) << original;
        throw;
    }
    std::ofstream(file, std::ios::binary) << original;
}

} // namespace

// Runs in a folder that holds the shards and external data that its seeds name.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    std::ofstream("input", std::ios::binary).write(bytes, static_cast<std::streamsize>(size));
    try {
        exerciseAsRank({bytes, size});
        loupe::test::exerciseReaders("input", ".");
    } catch (const loupe::Error& error) {
        if (error.cause() == "there is not enough memory" || error.cause().starts_with("vector::")) {
            std::abort(); // a size was used before it was checked
        }
    }
    return 0;
}
