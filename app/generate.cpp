#include "app/engine_start.h"
#include "app/subcommands.h"
#include "app/terminal.h"
#include "core/base/text.h"
#include "core/jobs/text/generate_job.h"

namespace loupe {

ExitStatus generateInTerminal(const GenerateRequest& given, bool asJson) {
    GenerateRequest request = given;
    request.runsOnce = true;
    startEngine();
    const Progress progress = terminalProgress();
    const PreparedGeneration prepared = prepare(request, {}, progress);
    printWarnings(prepared.warnings);
    std::int64_t unfinished = 0;
    run({&prepared, 1}, /*startsSmall=*/false, progress,
        [&](std::size_t, const std::vector<Generated>& texts) {
            unfinished += std::ranges::count(texts, false, &Generated::isFinished);
            for (const Generated& generated : texts) {
                if (asJson) {
                    printJson(jsonOf(generated, prepared.warnings));
                } else if (request.output.empty()) {
                    printLine(printable(onOneLine(generated.text)));
                }
            }
            flushOutput();
        });
    if (unfinished > 0 && !asJson) {
        printWarnings({fmt::format("{} by --max-tokens, or by the model's limit.",
                                   formatCount(unfinished, "text was cut off", "texts were cut off"))});
    }
    return Done;
}

} // namespace loupe
