#pragma once

#include "core/checkpoint/convert.h"
#include "core/image/qt/value_colours.h"
#include "core/jobs/json_lines.h"
#include "core/jobs/options.h"

namespace loupe {

// The jobs that make one file from checkpoints.

struct ConvertRequest {
    std::string source;
    std::string output;
    ConvertOptions options;
    std::string base; ///< that an adapter is merged into
};

struct AverageRequest {
    std::vector<std::string> sources;
    std::string output;
    std::vector<double> weights;
    std::string base;
};

struct ExtractRequest {
    std::string source;
    std::string name;
    std::string output;
    std::string slice;
    ValueScale scale = ValueScale::Linear;
};

extern const Subcommand<ConvertRequest> kConvert;
extern const Subcommand<AverageRequest> kAverage;
extern const Subcommand<ExtractRequest> kExtract;

struct WrittenFile {
    std::string output;
    std::string format;
    std::int64_t tensorCount = 0;
    std::uint64_t bytes = 0;
    std::vector<std::string> warnings;
};

WrittenFile run(const ConvertRequest& request, const Progress& progress);
WrittenFile run(const AverageRequest& request, const Progress& progress);
WrittenFile run(const ExtractRequest& request, const Progress& progress);

JsonLine jsonOf(const WrittenFile& written);

} // namespace loupe
