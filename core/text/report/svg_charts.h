#pragma once

#include "core/text/analysis/selection.h"

namespace loupe {

/// The report's charts, drawn without Qt so that the command needs no display. Each system's shapes have
/// the class that seriesClass() gives, and the page's style colours them.
std::string seriesClass(std::size_t system);

std::string orderChartSvg(const Comparison& comparison);
/// Each point links to the first of its sentences.
std::string pointChartSvg(const Comparison& comparison, const TextFocus& focus);
std::string lengthChartSvg(const Comparison& comparison, std::size_t measure);

} // namespace loupe
