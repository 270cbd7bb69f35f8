#include "app/written_report.h"

#include "app/terminal.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {

void reportWritten(Written written, std::span<const Checkpoint> sources, const Path& output, bool asJson) {
    for (const Checkpoint& source : sources) {
        written.warnings.insert(written.warnings.end(), source.warnings.begin(), source.warnings.end());
    }
    printWarnings(written.warnings);
    if (asJson) {
        return printJson({{"output", output.string()},
                          {"format", written.format},
                          {"tensor_count", written.tensorCount},
                          {"byte_count", written.bytes},
                          {"warnings", written.warnings}});
    }
    printLine(printable(fmt::format("wrote {}: {}, {}", output.string(),
                                    formatCount(written.tensorCount, "tensor"), formatBytes(written.bytes))));
}

} // namespace loupe
