#include "ui/saliency/figure_export.h"

#include "ui/shell/file_set.h"
#include "ui/widgets/parts.h"

#include <QCheckBox>
#include <QDialog>
#include <QPushButton>
#include <QSpinBox>

namespace loupe {
namespace {

class FigureDialog final : public QDialog {
public:
    FigureDialog(const FigureOffer& offer, QWidget* parent)
        : QDialog(parent), m_rows(new QSpinBox), m_save(new QPushButton(tr("Save…"))) {
        setWindowTitle(tr("Figure"));
        m_rows->setAccessibleName(tr("Pictures in the figure"));
        m_rows->setRange(1, static_cast<int>(offer.pictures.size()));
        m_rows->setValue(offer.usualRows);
        m_rows->setButtonSymbols(QSpinBox::NoButtons);
        auto* methods = new QGridLayout;
        for (const Method& method : methodTable()) {
            const auto suits = [&](const SaliencyResult& loaded) {
                return method.suits(loaded.model->classifier);
            };
            if (std::ranges::all_of(offer.models, suits)) {
                auto* box = new QCheckBox(shown(method.title));
                box->setChecked(std::ranges::count(offer.onShow, method.id, &SaliencyOptions::method) > 0);
                const int place = static_cast<int>(m_methods.size());
                methods->addWidget(box, place / 3, place % 3);
                m_methods.emplace_back(method.id, box);
                connect(box, &QCheckBox::toggled, this,
                        [this] { m_save->setEnabled(!chosenMethods().empty()); });
            }
        }
        auto* cancel = new QPushButton(tr("Cancel"));
        m_save->setProperty("role", "primary");
        m_save->setDefault(true);
        m_save->setEnabled(!chosenMethods().empty());
        connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
        connect(m_save, &QPushButton::clicked, this, &QDialog::accept);
        setLayout(column({makeLabel(tr("A figure of pictures by methods"), "title"),
                          row({makeLabel(tr("A row for each of the first")), m_rows,
                               makeLabel(tr("of %1 pictures").arg(offer.pictures.size())), Stretch{}}),
                          makeLabel(tr("A column for each of these:")), methods, 6,
                          row({Stretch{}, cancel, m_save})},
                         8, {18, 16, 18, 16}));
    }

    int rows() const { return m_rows->value(); }

    std::vector<std::string> chosenMethods() const {
        std::vector<std::string> chosen;
        for (const auto& [id, box] : m_methods) {
            if (box->isChecked()) {
                chosen.push_back(id);
            }
        }
        return chosen;
    }

private:
    QSpinBox* m_rows;
    QPushButton* m_save;
    std::vector<std::pair<std::string, QCheckBox*>> m_methods;
};

/// Those on show keep their order and their settings. Others explain what the first of them does.
std::vector<SaliencyOptions> optionsOfColumns(const FigureOffer& offer,
                                              const std::vector<std::string>& methods, int rows) {
    std::vector<SaliencyOptions> columns = offer.onShow;
    std::erase_if(columns,
                  [&](const SaliencyOptions& each) { return std::ranges::count(methods, each.method) == 0; });
    const SaliencyOptions& first = offer.onShow.front();
    for (const std::string& method : methods) {
        if (std::ranges::count(columns, method, &SaliencyOptions::method) == 0) {
            columns.push_back(
                {.method = method, .target = first.target, .region = first.region, .box = first.box});
        }
    }
    for (SaliencyOptions& options : columns) {
        if (rows > 1) { // they belong to one picture
            options.region.reset();
            options.box.reset();
        }
    }
    return columns;
}

} // namespace

Export figureExport(const std::function<FigureOffer()>& offer) {
    const auto prepare = [offer](Export& prepared, QWidget* parent) {
        const FigureOffer offered = offer();
        FigureDialog dialog(offered, parent);
        if (dialog.exec() != QDialog::Accepted) {
            return;
        }
        std::vector<FigureColumn> columns;
        for (const SaliencyResult& loaded : offered.models) {
            for (const SaliencyOptions& options :
                 optionsOfColumns(offered, dialog.chosenMethods(), dialog.rows())) {
                columns.push_back({loaded, options});
            }
        }
        prepared.write = [pictures = stdStrings(offered.pictures.first(dialog.rows())), columns,
                          style = offered.style](const Exporting& to) {
            writeSaliencyFigure(pictures, columns, style, to.path, to.progress);
        };
    };
    return {.title = QObject::tr("Figure of pictures by methods (PDF, SVG, PNG)"),
            .suggestedName = "figure.pdf",
            .prepare = prepare,
            .otherSuffixes = {"svg", "png"}};
}

} // namespace loupe
