#include "core/base/free_memory.h"

#include "core/base/file.h"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <optional>

namespace loupe {
namespace {

/// The number after a label in one of the kernel's tables, or with no label the file's first word.
std::optional<std::int64_t> kernelFigure(const Path& file, const std::string& label = {}) {
    std::ifstream stream(file);
    for (std::string word; !label.empty() && word != label && stream >> word;) {
    }
    std::int64_t figure = 0;
    return stream >> figure ? std::optional(figure) : std::nullopt;
}

/// Each group above this process's may have a limit. Files that it has cached give way to new memory.
std::int64_t freeInControlGroups() {
    std::int64_t least = INT64_MAX;
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const bool isUnified = line.starts_with("0::");
        if (!isUnified && line.find(":memory:") == std::string::npos) {
            continue;
        }
        for (Path group = line.substr(line.rfind(':') + 1);; group = group.parent_path()) {
            const Path folder =
                (isUnified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory") / group.relative_path();
            if (const auto limit =
                    kernelFigure(folder / (isUnified ? "memory.max" : "memory.limit_in_bytes"))) {
                const auto held = kernelFigure(folder / "memory.stat", isUnified ? "anon" : "total_rss");
                least = std::min(least, *limit - held.value_or(0));
            }
            if (!group.has_relative_path()) {
                break;
            }
        }
    }
    return least;
}

} // namespace

std::int64_t freeMemoryBytes() {
    constexpr std::int64_t kKibibyte = 1024;
    std::int64_t least = freeInControlGroups();
    if (const auto available = kernelFigure("/proc/meminfo", "MemAvailable:")) {
        least = std::min(least, *available * kKibibyte);
    }
    for (const auto& [resource, label] : {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
        if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur < INT64_MAX) {
            least = std::min(least, static_cast<std::int64_t>(limit.rlim_cur) -
                                        (kernelFigure("/proc/self/status", label).value_or(0) * kKibibyte));
        }
    }
    return std::max<std::int64_t>(least, 0);
}

} // namespace loupe
