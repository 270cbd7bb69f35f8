#include "ui/saliency/saliency_view.h"

namespace loupe {

SaliencyView::SaliencyView(SaliencySession& session, SaliencyMaps& maps) : m_session(session), m_maps(maps) {
    const auto refreshIfShown = [this] {
        if (isVisible()) {
            refresh();
        }
    };
    connect(&session, &SaliencySession::changed, this, refreshIfShown);
    connect(&maps, &SaliencyMaps::changed, this, refreshIfShown);
}

Job::Handlers SaliencyView::reporting() {
    return {.failed = [this](const Error& error) { emit failed(error); }};
}

void SaliencyView::showEvent(QShowEvent* /*event*/) {
    refresh();
}

} // namespace loupe
