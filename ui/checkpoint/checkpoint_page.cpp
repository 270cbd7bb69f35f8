#include "ui/checkpoint/checkpoint_page.h"

#include "core/base/csv.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/io/hub.h"
#include "core/model/classifier.h"
#include "ui/checkpoint/tensor_tree_model.h"
#include "ui/checkpoint/tensor_tree_view.h"
#include "ui/shell/samples.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/empty_state.h"
#include "ui/widgets/filter_box.h"
#include "ui/widgets/parts.h"

#include <QFileInfo>
#include <QPushButton>
#include <QStackedWidget>

namespace loupe {
namespace {

constexpr int kRowsOpenAtFirst = 40;
constexpr int kRowsOpenWhenFiltered = 5000;

QLayout* tile(QLabel* figure, const QString& caption) {
    return column({figure, makeLabel(caption, "note")}, 0);
}

std::string tensorsAsCsv(const std::vector<NamedTensor>& tensors) {
    std::string csv = csvLine({"name", "dtype", "shape", "elements", "bytes"});
    for (const auto& [name, tensor] : tensors) {
        csv += csvLine({name, std::string(tensor->typeName()), formatShape(tensor->shape),
                        std::to_string(tensor->elementCount()), std::to_string(tensor->byteCount())});
    }
    return csv;
}

} // namespace

CheckpointPage::CheckpointPage(JobRunner& runner)
    : m_model(new TensorTreeModel(this)), m_tree(new TensorTreeView(*m_model)),
      m_filter(new FilterBox(tr("Filter by name"))), m_matches(makeLabel({}, "muted")),
      m_format(makeLabel({}, "figure")), m_tensorCount(makeLabel({}, "figure")),
      m_elementCount(makeLabel({}, "figure")), m_size(makeLabel({}, "figure")),
      m_explain(new QPushButton(tr("See what it looks at"))), m_states(new QStackedWidget),
      m_job(runner, {.failed =
                         [this](const Error& error) {
                             errors().showError(error);
                             emit changed();
                         },
                     .cancelled = [this] { emit changed(); }}) {
    m_states->addWidget(makeEmptyState());
    m_states->addWidget(makeContent());
    setContent(m_states);
    connect(m_filter, &FilterBox::patternChanged, this, &CheckpointPage::applyFilter);
    connect(m_explain, &QPushButton::clicked, this, [this] { emit openRequested({m_source}, "saliency"); });
}

QWidget* CheckpointPage::makeEmptyState() {
    auto* empty =
        new EmptyState("checkpoint", tr("Drop a checkpoint here"),
                       tr("A torch.save or safetensors file, or a model's folder. Nothing in it is run."));
    connect(empty->addButton(tr("Open files…")), &QPushButton::clicked, this, &Page::browseRequested);
    connect(empty->addButton(tr("Try the sample")), &QPushButton::clicked, this,
            [this] { openSample(sampleTable().front(), "checkpoint"); });
    return empty;
}

QWidget* CheckpointPage::makeContent() {
    m_filter->setFixedWidth(260);
    QLayout* summary = row({tile(m_tensorCount, tr("tensors")), 20, tile(m_elementCount, tr("elements")), 20,
                            tile(m_size, tr("in tensors")), 20, tile(m_format, tr("format")), Stretch{},
                            m_matches, m_filter, m_explain},
                           8, {14, 10, 12, 10});
    return framed(column({framed(summary, "top"), Grow{m_tree}}, 0));
}

bool CheckpointPage::accepts(const FileSet& files) const {
    return !files.checkpoints.isEmpty() && files.pictures.isEmpty();
}

void CheckpointPage::open(const FileSet& files) {
    m_opening = files.all().front();
    errors().hide();
    std::vector<std::string> notes;
    if (files.checkpoints.size() > 1) {
        notes.push_back("One checkpoint opens at a time; this is " + shortName(m_opening).toStdString() +
                        ".");
    }
    m_job.start(
        [source = m_opening.toStdString(), notes](const Progress& progress) {
            std::vector<std::string> all = notes;
            auto checkpoint =
                std::make_shared<Checkpoint>(openCheckpoint(locateModel(source, progress, all), progress));
            checkpoint->warnings.insert(checkpoint->warnings.end(), all.begin(), all.end());
            return std::pair(checkpoint, groupTensors(checkpoint->tensors));
        },
        [this](auto read) {
            if (std::exchange(m_source, m_opening) != m_opening) {
                m_filter->clear();
            }
            m_checkpoint = read.first;
            m_model->setCheckpoint(read.first, std::move(read.second));
            showSummary();
            applyFilter();
            emit opened({m_source});
        });
    emit changed();
}

void CheckpointPage::showSummary() {
    const TensorTotals totals = totalsOf(m_checkpoint->tensors);
    m_format->setText(shown(m_checkpoint->format));
    m_tensorCount->setText(shown(formatCount(std::ssize(m_checkpoint->tensors))));
    m_elementCount->setText(shown(formatCount(totals.elements)));
    m_size->setText(shown(formatBytes(totals.bytes)));
    m_explain->setVisible(hasKnownArchitecture(*m_checkpoint));
    warnings().showWarnings(m_checkpoint->warnings);
    m_states->setCurrentIndex(1);
}

void CheckpointPage::applyFilter() {
    const QString pattern = m_filter->pattern();
    m_model->setFilter(pattern);
    m_tree->expandUpTo(pattern.isEmpty() ? kRowsOpenAtFirst : kRowsOpenWhenFiltered);
    m_matches->setText(pattern.isEmpty() ? QString()
                                         : shown(formatCount(m_model->shownCount(), "match", "matches")));
    emit changed();
}

FileSet CheckpointPage::files() const {
    const QString source = m_job.isRunning() ? m_opening : m_source;
    return {.checkpoints = source.isEmpty() ? QStringList() : QStringList(source)};
}

void CheckpointPage::reload() {
    if (!m_opening.isEmpty()) {
        open({.checkpoints = {m_source.isEmpty() ? m_opening : m_source}});
    }
}

void CheckpointPage::focusSearch() {
    m_filter->setFocus();
    m_filter->selectAll();
}

std::vector<Export> CheckpointPage::exports() const {
    if (!m_checkpoint) {
        return {};
    }
    return {{tr("Table of tensors (CSV)"), QFileInfo(m_source).completeBaseName() + "-tensors.csv",
             [tensors = m_model->shownTensors()](const Path& path, const Progress&) {
                 writeFile(path, tensorsAsCsv(tensors));
             }}};
}

std::vector<Path> CheckpointPage::inputs() const {
    return m_checkpoint ? std::vector{m_checkpoint->path} : std::vector<Path>();
}

QStringList CheckpointPage::commandLine() const {
    if (!m_checkpoint) {
        return {};
    }
    QStringList arguments{"inspect", m_source};
    if (!m_filter->pattern().isEmpty()) {
        arguments << "--filter" << "(?i)" + m_filter->pattern();
    }
    return arguments;
}

} // namespace loupe
