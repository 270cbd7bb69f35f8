#pragma once

#include "core/history/history.h"
#include "core/jobs/json_lines.h"
#include "core/jobs/options.h"

namespace loupe {

struct HistoryRequest {
    std::vector<std::string> sources;
    std::string filter;
    bool check = false;
    std::string output;
};
extern const Subcommand<HistoryRequest> kHistory;

struct HistoryResult {
    HistoryRequest request;
    std::shared_ptr<const History> history;
    std::string fingerprint; ///< of the run's files, before they were read
};

/// `grown` is given what is known so far.
HistoryResult run(const HistoryRequest& request, const Progress& progress,
                  const std::function<void(const History&)>& grown = {});

/// Differs from a result's own once the run has written more.
std::string currentFingerprint(const HistoryRequest& request);

JsonLine jsonOf(const HistoryResult& result);

/// "3 checkpoints from step 4 to 12 · 8 tensors · 5 curves"
std::string summaryOf(const History& history);
/// "best.pt is left out: …", for each save that is neither followed nor a finding, and then the assumptions.
std::vector<std::string> remarksOn(const History& history);
/// Losses first, then scores and learning rates, and timings last. One that repeats another is left out.
std::vector<std::string> curvesByInterest(const Curves& curves);

/// .html or .csv, by the name.
void writeHistory(const HistoryResult& result, const Path& output);

} // namespace loupe
