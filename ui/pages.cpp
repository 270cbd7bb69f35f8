#include "ui/pages.h"

#include "ui/checkpoint/checkpoint_page.h"
#include "ui/saliency/saliency_page.h"
#include "ui/shell/welcome_page.h"
#include "ui/text/text_page.h"

#include <array>

namespace loupe {
namespace {

template <class ConcretePage>
Page* makePage(JobRunner& runner) {
    return new ConcretePage(runner);
}

} // namespace

std::span<const PageKind> pageTable() {
    static constexpr auto kPages = std::to_array<PageKind>({
        {"home", "Home", makePage<WelcomePage>},
        {"checkpoint", "Checkpoint", makePage<CheckpointPage>},
        {"saliency", "Saliency", makePage<SaliencyPage>},
        {"text", "Text", makePage<TextPage>},
    });
    return kPages;
}

} // namespace loupe
