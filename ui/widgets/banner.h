#pragma once

#include "core/base/error.h"

#include <QFrame>

#include <functional>
#include <optional>
#include <vector>

class QBoxLayout;
class QLabel;
class QPushButton;

namespace loupe {

/// A message across the top of a page. It never blocks the window.
class Banner final : public QFrame {
    Q_OBJECT
public:
    Banner();

    void showError(const Error& error);
    /// For an error that only asks for the next step. Its snippet is there to copy, and not shown.
    void showRequest(const Error& error, const QString& copyTitle);
    /// Hides the banner if there are none.
    void showWarnings(const std::vector<std::string>& warnings);
    /// Adds a button to the message that is showing.
    void offer(const QString& title, std::function<void()> act);

    /// The error that is showing.
    std::optional<Error> error() const { return isHidden() ? std::nullopt : m_error; }
    /// Empty while the banner is hidden.
    QString text() const;

    bool hasOffers() const { return !m_offered.empty(); }

signals:
    void errorShown();

private:
    /// With its snippet hidden.
    void presentError(const char* surface, const Error& error, const QString& copyTitle);
    void present(const char* surface, const QString& headline, const QString& detail);

    QLabel* m_icon;
    QLabel* m_headline;
    QLabel* m_detail;
    QLabel* m_snippet;
    QPushButton* m_copy;
    QBoxLayout* m_offers;
    std::vector<QPushButton*> m_offered;
    std::optional<Error> m_error;
};

} // namespace loupe
