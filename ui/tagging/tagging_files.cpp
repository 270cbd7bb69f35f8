#include "ui/tagging/tagging_files.h"

#include "ui/shell/file_set.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

namespace loupe {
namespace {

struct FileRole {
    const char* title;
    std::string TaggingRequest::* slot; ///< null for a system, of which there may be several
};

std::vector<FileRole> rolesIn(const TaggingRequest& request) {
    if (!request.model.empty()) {
        return {{"Model", &TaggingRequest::model}, {"Text", &TaggingRequest::text}};
    }
    if (!request.scores.empty()) {
        return {{"Scores", &TaggingRequest::scores},
                {"CRF", &TaggingRequest::crf},
                {"Tag list", &TaggingRequest::tags},
                {"Text", &TaggingRequest::text}};
    }
    if (!request.scoredModels.empty() && request.gold.empty()) {
        return {{"Gold", nullptr}, {"Tag list", &TaggingRequest::tags}};
    }
    return {{"System", nullptr}, {"Gold", &TaggingRequest::gold}, {"Tag list", &TaggingRequest::tags}};
}

bool hasRole(const TaggingRequest& request, const std::string& file, FileRole role) {
    return role.slot == nullptr ? std::ranges::count(request.systems, file) > 0 : request.*role.slot == file;
}

/// An empty `file` only takes the role's away.
void replaceInRole(TaggingRequest& request, FileRole role, const std::string& before,
                   const std::string& file) {
    if (role.slot != nullptr) {
        request.*role.slot = file;
        return;
    }
    std::erase(request.systems, before);
    if (!file.empty()) {
        request.systems.push_back(file);
    }
    request.shownSystem = request.systems.empty() ? 0 : request.systems.size() - 1;
}

} // namespace

TaggingFiles::TaggingFiles(TaggingSession& session) : m_session(session) {
    setLayout(column({makeLabel(tr("FILES"), "section")}, 4, {0, 0, 0, 6}));
    connect(&session, &TaggingSession::changed, this, &TaggingFiles::rebuild);
}

void TaggingFiles::rebuild() {
    QBoxLayout* rows = column({}, 4);
    for (const std::string& file : m_session.request().sources()) {
        rows->addLayout(makeFileRow(file));
    }
    if (m_rows != nullptr) {
        m_rows->hide();
        m_rows->deleteLater(); // one of its controls may be the cause of this
    }
    layout()->addWidget(m_rows = framed(rows));
}

QLayout* TaggingFiles::makeFileRow(const std::string& file) {
    auto* name = new ElidedLabel;
    name->setText(shortName(QString::fromStdString(file)));
    name->setToolTip(plainToolTip(QString::fromStdString(file)));
    auto* remove = new QAction(themedIcon("close"), tr("Remove %1").arg(name->text()), name);
    if (const TaggingRequest& open = m_session.request(); std::ranges::count(open.scoredModels, file) > 0) {
        connect(remove, &QAction::triggered, this, [this, file] {
            m_session.change([&](TaggingRequest& request) { std::erase(request.scoredModels, file); });
        });
        return row(
            {Grow{name}, makeLabel(tr("Model"), "muted"), 6, makeToolButton(remove, Qt::ToolButtonIconOnly)},
            2);
    }
    const std::vector<FileRole> roles = rolesIn(m_session.request());
    QComboBox* box = makeComboBox(tr("Role of %1").arg(name->text()));
    box->setFixedWidth(84);
    for (const FileRole role : roles) {
        box->addItem(role.title);
        box->setCurrentIndex(hasRole(m_session.request(), file, role) ? box->count() - 1
                                                                      : box->currentIndex());
    }
    const FileRole own = roles.at(box->currentIndex());
    connect(box, &QComboBox::activated, this, [=, this](int item) {
        m_session.change([&](TaggingRequest& request) { // it changes places with the file that had the role
            const FileRole wanted = roles.at(item);

            const std::string other = wanted.slot == nullptr ? "" : request.*wanted.slot;
            request.overrides.erase("gold-column");
            request.overrides.erase("pred-column");
            replaceInRole(request, own, file, other);
            replaceInRole(request, wanted, file, file);
        });
    });
    connect(remove, &QAction::triggered, this, [=, this] {
        m_session.change([&](TaggingRequest& request) {
            const bool isMain = own.slot == &TaggingRequest::model || own.slot == &TaggingRequest::scores;
            if (isMain) {
                request = {};
            } else {
                replaceInRole(request, own, file, {});
            }
        });
    });
    return row({Grow{name}, box, makeToolButton(remove, Qt::ToolButtonIconOnly)}, 2);
}

} // namespace loupe
