#pragma once

#include "ui/saliency/saliency_maps.h"
#include "ui/shell/export.h"

#include <QFrame>

namespace loupe {

/// One tab of the saliency page. It does its work only while it is on show.
class SaliencyView : public QFrame {
    Q_OBJECT

public:
    SaliencyView(SaliencySession& session, SaliencyMaps& maps);

    virtual std::vector<Export> exports() const { return {}; }
    /// Turns the request for the current map into one for what this view shows.
    virtual void amend(SaliencyRequest& /*request*/) const {}

signals:
    void pointedAt(const QString& readout);
    void failed(const loupe::Error& error);
    void exportsChanged();

protected:
    /// After any change to the session or the maps.
    virtual void refresh() = 0;
    Job::Handlers reporting();

    void showEvent(QShowEvent* event) override;

    SaliencySession& session() const { return m_session; }
    SaliencyMaps& maps() const { return m_maps; }

private:
    SaliencySession& m_session;
    SaliencyMaps& m_maps;
};

} // namespace loupe
