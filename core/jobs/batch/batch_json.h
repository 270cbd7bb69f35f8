#pragma once

#include "core/batch/building/padding_report.h"
#include "core/jobs/batch/batch_job.h"
#include "core/jobs/json_lines.h"

namespace loupe {

JsonLine jsonOf(const BatchCheck& check);
/// The fields "loss" and "token_losses", if the batch has been through a model.
void addLossJson(const BatchCheck& check, JsonLine& result);
/// Of one built batch.
JsonLine jsonOf(const BatchResult& job, std::int64_t place);
JsonLine jsonOf(const PaddingReport& report, const std::vector<std::string>& warnings);

/// Those of all its sequences, each once.
std::vector<std::string> hintsOf(const BatchCheck& check);

} // namespace loupe
