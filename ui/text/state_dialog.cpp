#include "ui/text/state_dialog.h"

#include "ui/widgets/parts.h"

#include <QPushButton>
#include <QSignalBlocker>
#include <QSplitter>
#include <QTreeWidgetItem>

namespace loupe {

StateDialog::StateDialog(std::shared_ptr<const TextModel> generator, Prompt prompt,
                         std::vector<std::string> spellings, Generated written, JobRunner& runner,
                         QWidget* parent)
    : QDialog(parent), m_generator(std::move(generator)), m_prompt(std::move(prompt)),
      m_spellings(std::move(spellings)), m_written(std::move(written)), m_heading(new ElidedLabel("title")),
      m_steps(new QSlider(Qt::Horizontal)), m_tree(new QTreeWidget), m_pane(new TensorPane(runner)),
      m_work(runner, {.failed =
                          [this](const Error& error) {
                              m_pane->showMessage(tr("The state could not be computed"),
                                                  shown(error.cause()));
                          },
                      .cancelled = [this] { m_pane->showMessage(tr("Cancelled"), {}); }}) {
    setWindowTitle(tr("Incremental state"));
    resize(1080, 620);
    m_steps->setAccessibleName(tr("Step"));
    m_steps->setRange(0, static_cast<int>(m_written.tokens.size()) - 1);
    m_tree->setAccessibleName(tr("State"));
    m_tree->setHeaderLabels({tr("Name"), tr("Shape"), tr("Size")});
    m_tree->setColumnWidth(0, 150);
    m_tree->setColumnWidth(1, 115);
    m_tree->setColumnWidth(2, 70);
    m_tree->setIndentation(14);
    m_pane->showFindings({});
    auto* close = new QPushButton(tr("Close"));
    close->setAutoDefault(false);
    setLayout(column({framed(row({Grow{m_heading}, Grow{m_steps}, close}, 14, {14, 8, 10, 8}), "top"),
                      Grow{makeSplitter("decoder-state", Qt::Horizontal, {m_tree, m_pane}, {360, 720}, 1)}},
                     0));
    connect(close, &QPushButton::clicked, this, &QDialog::accept);
    connect(m_steps, &QSlider::valueChanged, this, &StateDialog::showStep);
    connect(m_tree, &QTreeWidget::currentItemChanged, this, &StateDialog::showChosenTensor);
    m_steps->setFocus();
}

void StateDialog::showStep(std::int64_t step) {
    const QSignalBlocker quiet(m_steps);
    m_steps->setValue(static_cast<int>(step));
    m_work.start([generator = m_generator, prompt = m_prompt,
                  earlier = std::vector(m_written.tokens.begin(), m_written.tokens.begin() + step)](
                     const Progress& progress) { return generator->stateAfter(prompt, earlier, progress); },
                 [this, step](const std::vector<NamedTensor>& state) { adopt(state, step); });
}

void StateDialog::adopt(const std::vector<NamedTensor>& state, std::int64_t step) {
    const QString chosen = m_tree->currentItem() != nullptr
                               ? m_tree->currentItem()->data(0, Qt::UserRole).toString()
                               : "layers/0/self/keys";
    m_tree->clear();
    m_tensors = state;
    std::map<QString, QTreeWidgetItem*> items{{"", m_tree->invisibleRootItem()}};
    std::map<QTreeWidgetItem*, std::uint64_t> bytes;
    for (const auto& [name, tensor] : m_tensors) {
        QString path;
        for (const QString& part : QString::fromStdString(name).split('/')) {
            QTreeWidgetItem* parent = items.at(path);
            path += path.isEmpty() ? part : '/' + part;
            if (!items.contains(path)) {
                items[path] = new QTreeWidgetItem(parent, {part});
                items[path]->setData(0, Qt::UserRole, path);
            }
            items[path]->setText(2, shown(formatBytes(bytes[items[path]] += tensor->byteCount())));
        }
        items[path]->setText(1, shown(formatShape(tensor->shape)));
    }
    if (items.contains(chosen)) {
        m_tree->setCurrentItem(items[chosen]);
    }
    m_tree->expandAll();
    m_heading->setText(tr("Step %1 of %2, choosing %3: %4 of state")
                           .arg(step + 1)
                           .arg(m_written.tokens.size())
                           .arg(isolated(tokenTitle(m_spellings, m_written.tokens[step].id).toStdString()),
                                shown(formatBytes(totalsOf(m_tensors).bytes))));
}

void StateDialog::showChosenTensor() {
    const std::string path = m_tree->currentItem() == nullptr
                                 ? ""
                                 : m_tree->currentItem()->data(0, Qt::UserRole).toString().toStdString();
    if (const auto tensor = std::ranges::find(m_tensors, path, &NamedTensor::name);
        tensor != m_tensors.end()) {
        m_pane->showSubject({tensor->name, tensor->tensor});
    }
}

QString tokenTitle(const std::vector<std::string>& spellings, TokenId id) {
    return id >= std::ssize(spellings) ? QString::number(id)
                                       : shown(spellings[id])
                                             .replace(' ', QChar(0xB7))
                                             .replace(QChar(0x2581), QChar(0xB7))
                                             .replace("\\x0A", QChar(0x21B5), Qt::CaseInsensitive);
}

} // namespace loupe
