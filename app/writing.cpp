#include "core/jobs/checkpoint/writing.h"

#include "app/subcommands.h"
#include "app/terminal.h"
#include "core/base/text.h"

namespace loupe {
namespace {

ExitStatus reportWritten(const WrittenFile& written, bool asJson) {
    printWarnings(written.warnings);
    if (asJson) {
        printJson(jsonOf(written));
    } else {
        printLine(
            printable(fmt::format("wrote {}: {}, {}", written.output,
                                  formatCount(written.tensorCount, "tensor"), formatBytes(written.bytes))));
    }
    return Done;
}

} // namespace

ExitStatus convertInTerminal(const ConvertRequest& request, bool asJson) {
    return reportWritten(run(request, terminalProgress()), asJson);
}

ExitStatus averageInTerminal(const AverageRequest& request, bool asJson) {
    return reportWritten(run(request, terminalProgress()), asJson);
}

ExitStatus extractInTerminal(const ExtractRequest& request, bool asJson) {
    return reportWritten(run(request, terminalProgress()), asJson);
}

} // namespace loupe
