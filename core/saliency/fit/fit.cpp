#include "core/saliency/fit/fit.h"

#include <fmt/format.h>

namespace loupe {

std::string Fit::describe() const {
    if (!rival.empty() && verdict != Verdict::Bad) {
        return fmt::format("It fits the batch norms (misfit {:.2g}), but this picture does not rule out {}.",
                           misfit, rival);
    }
    switch (verdict) {
    case Verdict::Good:
        return fmt::format("It fits the batch norms (misfit {:.2g}).", misfit);
    case Verdict::Loose:
        return fmt::format("It fits the batch norms loosely (misfit {:.2g}), as an unusual picture does too.",
                           misfit);
    case Verdict::Bad:
        return fmt::format(
            "Nothing that was tried fits the batch norms (misfit {:.2g}). Either an assumption is "
            "wrong, or the picture is unlike those that the model was trained on.",
            misfit);
    default:
        return {};
    }
}

} // namespace loupe
