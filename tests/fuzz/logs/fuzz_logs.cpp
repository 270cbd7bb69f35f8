#include "core/checkpoint/formats/crc32c.h"
#include "core/history/logs/curves.h"

#include <cstdlib>
#include <fstream>

namespace {

template <class Number>
std::string bytesOfNumber(Number number) {
    return {reinterpret_cast<const char*>(&number), sizeof number};
}

/// With right checksums, which no mutation would find.
std::string asRecord(const std::string& event) {
    const std::string length = bytesOfNumber<std::uint64_t>(event.size());
    return length + bytesOfNumber(loupe::maskedCrc32c(length)) + event +
           bytesOfNumber(loupe::maskedCrc32c(event));
}

template <class Read>
void readAsLog(const std::string& bytes, const Read& read) {
    std::ofstream("input", std::ios::binary) << bytes;
    try {
        for (auto& [name, curve] : read("input").curves) {
            curve.sortBySteps();
        }
    } catch (const loupe::Error& error) {
        if (error.cause() == "there is not enough memory") {
            std::abort();
        }
    }
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    const std::string input(bytes, size);
    const auto readEvents = [](const loupe::Path& path) { return loupe::readEventFile(path, {}); };
    readAsLog(input, readEvents);
    readAsLog(asRecord(input), readEvents);
    readAsLog(input, loupe::readMetricsTable);
    readAsLog(input, loupe::readTrainerState);
    return 0;
}
