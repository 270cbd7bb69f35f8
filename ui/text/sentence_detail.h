#pragma once

#include "ui/text/text_explorer.h"

#include <QScrollArea>

class QLabel;

namespace loupe {

class ElidedLabel;
class MarkedTextView;

/// One segment: the system's candidate beside the reference, and the other system's below.
class SentenceDetail final : public QScrollArea {
    Q_OBJECT

public:
    explicit SentenceDetail(TextExplorer& explorer);

    void showSentence(std::optional<std::size_t> segment);

signals:
    void pointedAt(const QString& readout);

private:
    struct PairViews {
        QWidget* whole = nullptr;
        ElidedLabel* candidateName = nullptr;
        ElidedLabel* referenceName = nullptr;
        MarkedTextView* candidate = nullptr;
        MarkedTextView* reference = nullptr;
    };

    PairViews makePair(const QString& candidateName, const QString& referenceName);
    void link(MarkedTextView* view, MarkedTextView* other, Side side);
    void showPair(const PairViews& views, std::size_t system, std::size_t segment) const;
    void showSource(std::size_t segment);
    void showOtherReferences(std::size_t segment);

    TextExplorer& m_explorer;
    QLabel* m_title;
    ElidedLabel* m_sourceName;
    QLabel* m_source;
    QWidget* m_sourcePane;
    PairViews m_own;
    PairViews m_rival;
    QLabel* m_otherReferences;
};

} // namespace loupe
