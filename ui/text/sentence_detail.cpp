#include "ui/text/sentence_detail.h"

#include "core/base/text.h"
#include "ui/text/marked_text_view.h"
#include "ui/widgets/parts.h"

#include <fmt/format.h>

namespace loupe {
namespace {

constexpr std::size_t kMostBytesOfOtherReference = 2000;
/// Far more than is shown, so that what is shown still finds its partners, but quick enough for this thread.
constexpr std::size_t kMostMarkedBytes = 200'000;

std::string_view startOf(std::string_view text, std::size_t bytes) {
    text = text.substr(0, bytes);
    return text.substr(0, firstInvalidUtf8(text));
}

} // namespace

SentenceDetail::SentenceDetail(TextExplorer& explorer)
    : m_explorer(explorer), m_title(makeLabel({}, "strong")), m_sourceName(new ElidedLabel("section")),
      m_source(makeParagraph({}, "")), m_sourcePane(framed(column({m_sourceName, m_source}, 4))),
      m_own(makePair(tr("Marked candidate"), tr("Marked reference"))),
      m_rival(makePair(tr("Other system's candidate"), tr("Other system's reference"))),
      m_otherReferences(makeParagraph()) {
    setWidgetResizable(true);
    setFocusPolicy(Qt::NoFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_source->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_source->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_otherReferences->setTextInteractionFlags(Qt::TextSelectableByMouse);
    setWidget(framed(column({row({m_title, Stretch{}, makeLabel(tr("matched"), "matched"),
                                  makeLabel(tr("extra"), "extra"), makeLabel(tr("missed"), "missed")},
                                 10),
                             m_sourcePane, m_own.whole, m_rival.whole, m_otherReferences, Stretch{}},
                            12, {14, 10, 14, 10})));
}

SentenceDetail::PairViews SentenceDetail::makePair(const QString& candidateName,
                                                   const QString& referenceName) {
    PairViews views{nullptr, new ElidedLabel("section"), new ElidedLabel("section"),
                    new MarkedTextView(candidateName, Side::Candidate),
                    new MarkedTextView(referenceName, Side::Reference)};
    const auto half = [](QWidget* name, QWidget* text) {
        QFrame* frame = framed(column({name, text, Stretch{}}, 4));
        frame->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        return Grow{frame};
    };
    views.whole = framed(
        row({half(views.candidateName, views.candidate), half(views.referenceName, views.reference)}, 18));
    link(views.candidate, views.reference, Side::Candidate);
    link(views.reference, views.candidate, Side::Reference);
    return views;
}

void SentenceDetail::link(MarkedTextView* view, MarkedTextView* other, Side side) {
    connect(view, &MarkedTextView::pointedAt, this, [=, this](std::optional<std::size_t> first) {
        const auto partner = first ? view->text().partners[*first] : std::nullopt;
        view->light(first);
        other->light(partner);
        const QString unmatched = side == Side::Candidate ? tr("extra") : tr("missed");
        emit pointedAt(first
                           ? tr("%1   %2   click for the sentences that have it")
                                 .arg(shown(inQuotes(view->text().ngramAt(*first, view->text().order).text)),
                                      partner ? tr("matched") : unmatched)
                           : QString());
    });
    connect(view, &MarkedTextView::chosen, this, [=, this](std::size_t first) {
        m_explorer.setFilter(WithNgram{view->text().ngramAt(first, view->text().order)});
    });
}

void SentenceDetail::showSentence(std::optional<std::size_t> segment) {
    widget()->setVisible(segment.has_value());
    if (!segment) {
        return;
    }
    const TextFocus& focus = m_explorer.listing().focus;
    m_title->setText(tr("Segment %1, %2-grams").arg(*segment + 1).arg(focus.order));
    showSource(*segment);
    showPair(m_own, focus.system, *segment);
    m_rival.whole->setVisible(focus.rival.has_value());
    if (focus.rival) {
        showPair(m_rival, *focus.rival, *segment);
    }
    showOtherReferences(*segment);
}

void SentenceDetail::showPair(const PairViews& views, std::size_t system, std::size_t segment) const {
    const Comparison& comparison = *m_explorer.listing().comparison;
    const TextFocus& focus = m_explorer.listing().focus;
    const Measure& measure = comparison.measures[focus.measure];
    const Overlap& counts = comparison.countsOf(system, segment)[focus.order - 1];
    views.candidateName->setText(
        shown(fmt::format("{}  ·  {} {}", comparison.corpus->systems[system].name, measure.title,
                          measure.format(comparison.sentenceScore(system, segment, measure)))));
    views.referenceName->setText(
        shown(fmt::format("{}  ·  {} of {} matched", comparison.corpus->references.front().name,
                          counts.matched, counts.reference)));
    MarkedPair pair = markNgrams(startOf(comparison.corpus->candidate(system, segment), kMostMarkedBytes),
                                 startOf(comparison.corpus->reference(segment), kMostMarkedBytes),
                                 focus.order, comparison.options);
    views.candidate->showText(std::move(pair.candidate));
    views.reference->showText(std::move(pair.reference));
}

void SentenceDetail::showSource(std::size_t segment) {
    constexpr std::size_t kMostBytesInPlace = 400;
    const Corpus& corpus = *m_explorer.listing().comparison->corpus;
    m_sourcePane->setVisible(corpus.source.has_value());
    if (corpus.source) {
        const std::string_view text = (*corpus.source->segments)[segment];
        const bool isLong = text.size() > kMostBytesInPlace;
        m_sourceName->setText(isSameName(corpus.source->name, "source")
                                  ? tr("Source")
                                  : tr("Source: %1").arg(shown(corpus.source->name)));
        m_source->setText(QString::fromUtf8(startOf(text, kMostBytesInPlace)).simplified() +
                          (isLong ? "…" : ""));
        m_source->setToolTip(isLong ? plainToolTip(QString::fromUtf8(startOf(text, 10 * kMostBytesInPlace)))
                                    : QString());
    }
}

void SentenceDetail::showOtherReferences(std::size_t segment) {
    QStringList others;
    for (const NamedText& reference :
         std::span(m_explorer.listing().comparison->corpus->references).subspan(1)) {
        if (reference.segments->has(segment)) {
            others << QString::fromUtf8(startOf((*reference.segments)[segment], kMostBytesOfOtherReference));
        }
    }
    m_otherReferences->setVisible(!others.isEmpty());
    m_otherReferences->setText(
        tr("Further references, which count in BLEU, chrF and ROUGE but not in these marks:") + '\n' +
        others.join('\n'));
}

} // namespace loupe
