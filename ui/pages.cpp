#include "ui/pages.h"

#include "ui/batch/batch_page.h"
#include "ui/checkpoint/checkpoint_page.h"
#include "ui/history/history_page.h"
#include "ui/model/model_page.h"
#include "ui/prompt/prompt_page.h"
#include "ui/saliency/saliency_page.h"
#include "ui/shell/welcome_page.h"
#include "ui/tagging/tagging_page.h"
#include "ui/text/text_page.h"

#include <array>

namespace loupe {
namespace {

template <class ConcretePage>
constexpr PageKind kindOf(const char* id, const char* title) {
    return {id, title, [](JobRunner& runner) -> Page* { return new ConcretePage(runner); }};
}

} // namespace

std::span<const PageKind> pageTable() {
    static constexpr auto kPages = std::to_array<PageKind>({
        kindOf<WelcomePage>("home", "Home"),
        kindOf<CheckpointPage>("checkpoint", "Checkpoint"),
        kindOf<ModelPage>("model", "Model"),
        kindOf<SaliencyPage>("saliency", "Saliency"),
        kindOf<BatchPage>("batch", "Batch"),
        kindOf<TaggingPage>("tagging", "Tagging"),
        kindOf<TextPage>("text", "Evaluate"),
        kindOf<HistoryPage>("history", "History"),
        kindOf<PromptPage>("prompt", "Prompt"),
    });
    return kPages;
}

} // namespace loupe
