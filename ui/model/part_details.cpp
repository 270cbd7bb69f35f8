#include "ui/model/part_details.h"

#include "core/network/captions.h"
#include "core/network/weights_outline.h"
#include "core/tensor/in_memory.h"
#include "core/tensor/plane.h"
#include "ui/model/filter_tiles.h"
#include "ui/tensor/tensor_pane.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QPushButton>

namespace loupe {
namespace {

constexpr std::size_t kMostWeightsListed = 200;
constexpr std::size_t kMostInputsListed = 4;

QString shapesLine(const Network& network, int part) {
    QStringList inputs;
    const std::vector<Slot> read =
        network.nodeOf(part) != nullptr ? network.inputsOf(part) : std::vector<Slot>();
    for (const Slot slot : std::span(read).first(std::min(read.size(), kMostInputsListed))) {
        const Shape* shape = network.outline.shapeOf(slot);
        inputs << (shape == nullptr ? "?" : shown(shapeLabel(shape)));
    }
    if (read.size() > kMostInputsListed) {
        inputs << "…";
    }
    const QString output =
        network.outputShapeOf(part) == nullptr ? "?" : shown(shapeLabel(network.outputShapeOf(part)));
    return !network.parts[part].output ? QString()
           : inputs.isEmpty()          ? output
                                       : inputs.join(", ") + "  →  " + output;
}

QString countsLineOf(const Counts& counts) {
    QStringList figures;
    if (counts.parameters > 0) {
        figures << shown(formatCount(counts.parameters, "parameter"));
    }
    if (counts.macs > 0) {
        figures << (counts.hasAllMacs ? "" : "≥ ") + shown(formatCount(counts.macs, "multiply-add"));
    }
    return figures.join(", ");
}

QString evidenceLine(const ModelResult& result, Slot slot) {
    QStringList figures;
    if (const ValueFigures* value = result.evidence.values ? result.evidence.values->find(slot) : nullptr) {
        if (value->deadUnits > 0) {
            figures << QObject::tr("%1 of %2 units are zero on this input.")
                           .arg(value->deadUnits)
                           .arg(value->units);
        }
    }
    if (const ValuePair* pair = result.evidence.pairing ? result.evidence.pairing->find(slot) : nullptr) {
        figures << (std::isfinite(pair->difference)
                        ? QObject::tr("B differs by %1 of its norm.")
                              .arg(shown(formatFigure(Tint::Difference, pair->difference)))
                        : QObject::tr("B has another shape, or is not finite."));
    }
    return figures.join(' ');
}

/// Without the batch's axis, unless that marks it as feature maps, which are drawn as tiles.
SharedTensor tensorToShow(const FloatArray& array) {
    const Shape& shape = array.shape;
    const bool dropsBatch = shape.size() > 1 && shape.front() == 1 && !isFeatureMaps(shape);
    return loupe::tensorOf(DType::Float32, {shape.begin() + (dropsBatch ? 1 : 0), shape.end()}, array.values);
}

} // namespace

std::string camLayerOf(const Network& network, int part) {
    const Part& chosen = network.parts[part];
    const Shape* shape = network.outputShapeOf(part);
    const bool isSpatial = shape != nullptr && ((shape->size() == 4 && (*shape)[2] * (*shape)[3] > 1) ||
                                                (shape->size() == 3 && (*shape)[1] > 3));
    std::string found;
    for (const Layer& layer : network.outline.layers) {
        if (isSpatial && layer.output == chosen.output && (found.empty() || layer.name == chosen.name)) {
            found = layer.name;
        }
    }
    return found;
}

PartDetails::PartDetails(JobRunner& runner)
    : m_title(new ElidedLabel("title")), m_name(new ElidedLabel("muted")), m_facts(makeParagraph({}, "")),
      m_settings(makeParagraph()), m_cam(new QPushButton(tr("Grad-CAM here"))),
      m_choice(makeComboBox(tr("Tensor"))), m_pane(new TensorPane(runner)), m_filters(new FilterTiles),
      m_views(new QStackedWidget),
      m_loading(
          runner,
          {.failed =
               [this](const Error& error) {
                   m_pane->showMessage(tr("There are no values to show"), shown(asSentence(error.cause())));
                   m_views->setCurrentWidget(m_pane);
               },
           .cancelled =
               [this] { m_pane->showMessage(tr("Cancelled"), tr("Choose the layer again to run it.")); }}) {
    setProperty("surface", "panel");
    m_settings->setFont(monoFont());
    for (QLabel* label : {m_facts, m_settings}) {
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    }
    m_settings->setMaximumHeight(4 * m_settings->fontMetrics().lineSpacing());
    m_settings->setAlignment(Qt::AlignTop);
    m_choice->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_pane->hideTitle();
    m_heading = framed(
        column({row({Grow{framed(column({m_title, m_name}, 0))}, m_cam}), m_facts, m_settings, 2, m_choice},
               4, {14, 10, 12, 0}));
    m_views->addWidget(m_pane);
    m_views->addWidget(m_filters);
    setLayout(column({m_heading, Grow{m_views}}, 0));
    connect(m_cam, &QPushButton::clicked, this, &PartDetails::camRequested);
    connect(m_pane, &TensorPane::failed, this, &PartDetails::failed);
    connect(m_choice, &QComboBox::activated, this, [this](int choice) {
        m_preferred = m_choices[choice].kind;
        load();
        emit tensorChosen();
    });
    showPart({}, -1);
}

void PartDetails::showPart(const ModelResult& result, int part, const std::string& tensor) {
    if (result.network && result.network != m_result.network) {
        m_tensors = tensorsOfWeights(result.network->outline, *result.model->checkpoint);
    }
    m_result = result;
    m_part = part;
    m_heading->setVisible(part >= 0);
    m_choices.clear();
    m_choice->clear();
    if (part >= 0) {
        describe();
        listChoices(tensor);
    }
    m_choice->setVisible(!m_choices.empty());
    m_isLoaded = false;
    if (isVisible()) { // an output costs a run of the model
        load();
    }
}

void PartDetails::showEvent(QShowEvent* /*event*/) {
    if (!m_isLoaded) {
        load();
    }
}

void PartDetails::describe() {
    const Network& network = *m_result.network;
    const Part& part = network.parts[m_part];
    const Outline::Node* node = network.nodeOf(part.main >= 0 ? part.main : m_part);
    const bool isOperation = node != nullptr && !node->op.empty();
    const QString kind = part.kind == Part::Kind::Input    ? tr("An input")
                         : part.kind == Part::Kind::Output ? tr("An output")
                         : part.kind == Part::Kind::Repeat
                             ? tr("%1 blocks of one structure").arg(part.children.size())
                             : tr("A module");
    m_title->setText(shown(isOperation ? titleOf(network.outline, *node) : part.name));
    m_name->setText(isOperation ? shown(network.layerOf(m_part)) : kind);
    QStringList facts{shapesLine(network, m_part), countsLineOf(part.counts),
                      part.output ? evidenceLine(m_result, *part.output) : QString()};
    if (node != nullptr) {
        for (const Finding& finding : findingsOf(m_result, *node)) {
            facts << shown(finding.tensor + ": " + finding.message);
        }
    }
    facts.removeAll(QString());
    m_facts->setText(facts.join('\n'));
    QStringList settings;
    for (const auto& [name, value] : isOperation ? node->settings : decltype(node->settings)()) {
        settings << shown(fmt::format("{}={}", name, value)).replace(' ', QChar::Nbsp);
    }
    m_settings->setText(settings.join("  "));
    m_settings->setToolTip(plainToolTip(settings.join('\n')));
    m_settings->setVisible(!settings.isEmpty());
    const bool mayTakePictures =
        m_result.model->vision || (m_result.model->onnx && !m_result.model->whyNoPictures);
    m_cam->setVisible(mayTakePictures && !camLayerOf(network, m_part).empty());
}

const NamedTensor* PartDetails::tensorOf(int weight) const {
    return weight < 0 || m_tensors[weight] < 0 ? nullptr
                                               : &m_result.model->checkpoint->tensors[m_tensors[weight]];
}

void PartDetails::listChoices(const std::string& tensor) {
    const Network& network = *m_result.network;
    const Part& part = network.parts[m_part];
    const auto add = [this](const QString& title, Choice choice) {
        m_choices.push_back(choice);
        m_choice->addItem(title);
    };
    std::vector<int> weights = network.weightsIn(m_part);
    std::erase_if(weights, [this](int weight) { return tensorOf(weight) == nullptr; });
    weights.resize(std::min(weights.size(), kMostWeightsListed));
    if (!weights.empty() && areColourFilters(network.outline.weights[weights.front()].shape)) {
        add(tr("Filters in colour"), {Choice::Kind::Filters, weights.front()});
    }
    if (m_result.feed && part.output) {
        add(m_result.request.input.empty() ? tr("Output, on a made-up input") : tr("Output"),
            {Choice::Kind::Output});
    }
    if (const auto& values = m_result.evidence.values; values && part.output && !values->gradientOf.empty()) {
        add(tr("Gradient of %1").arg(shown(values->gradientOf)), {Choice::Kind::Gradient});
    }
    for (const int weight : weights) {
        add(shown(tensorOf(weight)->name), {Choice::Kind::Weight, weight});
    }
    auto chosen = std::ranges::find_if(m_choices, [&](const Choice& choice) {
        return choice.kind == Choice::Kind::Weight && tensorOf(choice.weight)->name == tensor;
    });
    chosen = chosen == m_choices.end() ? std::ranges::find(m_choices, m_preferred, &Choice::kind) : chosen;
    m_choice->setCurrentIndex(chosen == m_choices.end() ? 0 : static_cast<int>(chosen - m_choices.begin()));
}

std::string PartDetails::shownWeight() const {
    return !m_choices.empty() && m_choices[m_choice->currentIndex()].kind == Choice::Kind::Weight
               ? tensorName()
               : "";
}

std::string PartDetails::tensorName() const {
    const int onShow = m_choices.empty() ? -1 : m_choices[m_choice->currentIndex()].weight;
    const auto first = std::ranges::find(m_choices, Choice::Kind::Weight, &Choice::kind);
    const NamedTensor* named = tensorOf(onShow >= 0 || first == m_choices.end() ? onShow : first->weight);
    return named == nullptr ? "" : named->name;
}

void PartDetails::load() {
    m_isLoaded = true;
    m_loading.abandon();
    m_views->setCurrentWidget(m_pane);
    if (m_choices.empty()) {
        return m_part < 0
                   ? m_pane->showMessage(tr("Click a layer"),
                                         tr("Its settings, weights and output are shown here."))
                   : m_pane->showMessage(tr("It has no weights"), m_result.network->hasGraph()
                                                                      ? tr("Drop an input to see its output.")
                                                                      : QString());
    }
    const Choice choice = m_choices[m_choice->currentIndex()];
    const NamedTensor* named = tensorOf(choice.weight);
    const auto& surveys = m_result.evidence.weights;
    m_pane->showFindings(named != nullptr && surveys ? (*surveys)[choice.weight].findings
                                                     : std::vector<Finding>());
    if (choice.kind == Choice::Kind::Weight) {
        return m_pane->showSubject({named->name, named->tensor});
    }
    if (choice.kind == Choice::Kind::Filters) {
        m_pane->showMessage({}, {});
        return m_loading.start([tensor = named->tensor](const Progress&) { return readFloats(*tensor); },
                               [this](const FloatArray& weights) {
                                   m_filters->showFilters(weights);
                                   m_views->setCurrentWidget(m_filters);
                               });
    }
    const bool isGradient = choice.kind == Choice::Kind::Gradient;
    m_loading.start(
        [result = m_result, slot = *m_result.network->parts[m_part].output, isGradient](
            const Progress& progress) { return tensorToShow(valueIn(result, slot, isGradient, progress)); },
        [this, name = m_result.network->layerOf(m_part) + (isGradient ? ".gradient" : ".output")](
            const SharedTensor& values) { m_pane->showSubject({name, values}); });
}

} // namespace loupe
