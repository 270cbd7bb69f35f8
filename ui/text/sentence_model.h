#pragma once

#include "ui/text/text_explorer.h"

#include <QAbstractTableModel>

namespace loupe {

/// The listed sentences. Its first columns are the keys that they sort by, in order; the last is the text.
class SentenceModel final : public QAbstractTableModel {
public:
    static constexpr int kTextColumn = static_cast<int>(SentenceKey::Recall) + 1;

    SentenceModel(const TextExplorer::Listing& listing, QObject* parent)
        : QAbstractTableModel(parent), m_listing(listing) {}

    /// After the listing has changed.
    void reload();

    int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : m_rows; }
    int columnCount(const QModelIndex& parent = {}) const override {
        return parent.isValid() ? 0 : kTextColumn + 1;
    }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    QString cellText(std::size_t segment, int column) const;

    const TextExplorer::Listing& m_listing;
    int m_rows = 0;
};

} // namespace loupe
