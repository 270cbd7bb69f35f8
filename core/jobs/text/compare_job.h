#pragma once

#include "core/jobs/json_lines.h"
#include "core/jobs/options.h"
#include "core/text/analysis/groups.h"
#include "core/text/bootstrap.h"
#include "core/text/compare.h"

namespace loupe {

using SharedTextFile = std::shared_ptr<const TextFile>;

struct CompareRequest {
    std::vector<std::string> candidates;
    std::vector<std::string> references;
    std::string source;
    TextFormat format = TextFormat::Auto;
    ColumnChoice columns;
    std::vector<std::string> conditions;
    /// Those of the files that readTextNamed() has read already.
    std::map<std::string, SharedTextFile> alreadyRead;
    /// In place of files: texts that were typed or generated.
    std::shared_ptr<const Corpus> corpus;

    CompareOptions options;
    std::vector<std::string> groupedBy;
    BootstrapOptions bootstrap{.resamples = 0};

    std::string report;
    std::size_t markedOrder = 1;
    std::string scores;
    std::string sentences;

    bool operator==(const CompareRequest&) const = default;
};

extern const Subcommand<CompareRequest> kCompare;

struct CompareResult {
    CompareRequest request;
    std::shared_ptr<const Comparison> comparison;
    std::vector<Grouping> groupings;
    std::shared_ptr<const Bootstrap> bootstrap; ///< null without resamples
    std::vector<std::string> warnings;
};

SharedTextFile readTextNamed(const std::string& name, TextFormat format, const ColumnChoice& columns,
                             const Progress& progress);

CompareResult run(const CompareRequest& request, const CompareResult& earlier, const Progress& progress);

/// For one system.
JsonLine jsonOf(const CompareResult& result, std::size_t system);

} // namespace loupe
