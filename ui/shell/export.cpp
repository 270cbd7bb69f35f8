#include "ui/shell/export.h"

#include "core/base/output_file.h"
#include "core/base/text.h"
#include "ui/widgets/chart.h"

#include <map>

namespace loupe {

Export textExport(const QString& title, const QString& suggestedName,
                  const std::function<std::string()>& text) {
    return {.title = title, .suggestedName = suggestedName, .prepare = [text](Export& prepared, QWidget*) {
                prepared.write = [content = text()](const Exporting& to) { writeFile(to.path, content); };
            }};
}

Export chartExport(const QString& title, const QString& stem, Chart& chart) {
    const auto prepare = [&chart](Export& prepared, QWidget*) {
        std::map<std::string, std::string> encoded; // a widget can only be drawn on this thread
        for (const char* format : {"png", "svg", "pdf"}) {
            encoded[format] = chart.encode(format);
        }
        prepared.write = [encoded](const Exporting& to) {
            writeFile(to.path, encoded.at(suffixOf(to.path).substr(1)));
        };
    };
    return {.title = title + " (PNG, SVG, PDF)",
            .suggestedName = stem + ".png",
            .prepare = prepare,
            .otherSuffixes = {"svg", "pdf"}};
}

} // namespace loupe
