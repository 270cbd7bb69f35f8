#pragma once

#include "core/jobs/saliency/folder_result.h"
#include "core/jobs/saliency/method_ranking.h"

namespace loupe {

void printExplanation(const SaliencyResult& result);
void printSecondOpinion(const SaliencyResult& bySecond, bool isFlipped);
void printLayers(const std::string& image, const LayerSurvey& survey);
void printModel(const SaliencyModel& model, bool nothingWritten);
void printRanking(const MethodRanking& ranking);
void printSummary(const FolderResult& result);

} // namespace loupe
