#include "ui/tagging/tagged_list.h"

#include "core/base/text.h"
#include "ui/widgets/kept_choice.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <cmath>

namespace loupe {

TaggedList::TaggedList(TaggingFocus& focus)
    : m_focus(focus), m_kinds(makeComboBox(tr("Show"))), m_types(makeComboBox(tr("Type"))),
      m_search(new FilterBox(tr("Find in the sentences"))), m_count(new ElidedLabel("muted")),
      m_clear(new QPushButton(tr("Show all"))),
      m_table(new RecordTable(tr("Tagged sentences"), {{"#", RecordColumn::Number, 46},
                                                       {tr("Sentence")},
                                                       {tr("Errors"), RecordColumn::Text, 104},
                                                       {tr("Sure"), RecordColumn::Number, 56}})) {
    setProperty("surface", "panel");
    setMinimumWidth(280);
    for (QComboBox* box : {m_kinds, m_types}) {
        box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        connect(box, &QComboBox::activated, this, &TaggedList::applyChoices);
    }
    keepChoice(m_kinds, "show");
    keepChoice(m_types, "type");
    m_search->keepAs("search");
    m_count->setMinimumHeight(28);
    setLayout(
        column({column({row({Grow{m_kinds}, Grow{m_types}}, 6), m_search, row({Grow{m_count}, m_clear})}, 6,
                       {12, 8, 12, 0}),
                Grow{m_table}},
               0));
    connect(&focus, &TaggingFocus::reviewChanged, this, &TaggedList::offerChoices);
    connect(&focus, &TaggingFocus::listChanged, this, &TaggedList::refresh);
    connect(m_search, &FilterBox::patternChanged, this, [this] {
        m_table->setFilter(m_search->pattern());
        showCount();
    });
    connect(m_clear, &QPushButton::clicked, this, [this] { m_focus.setFilter({}); });
    connect(m_table, &RecordTable::recordChosen, this,
            [this](std::size_t index) { m_focus.choose(m_focus.listed().at(index)); });
}

void TaggedList::offerChoices() {
    m_kinds->clear();
    m_types->clear();
    m_filters.clear();
    if (!m_focus.review()) {
        return;
    }
    const auto offer = [this](const QString& title, const TaggingFilter& filter) {
        m_kinds->addItem(title);
        m_filters.push_back(filter);
    };
    const TaggedText& tagged = m_focus.tagged();
    offer(tr("All sentences"), {});
    if (m_focus.rival() != nullptr) {
        offer(tr("Systems differ"), {TaggingFilter::Differing});
    }
    for (std::size_t outcome = 0; outcome < kSpanOutcomeNames.size() && !tagged.gold.empty(); ++outcome) {
        const QString name = kSpanOutcomeNames.at(outcome);
        outcome == 0 ? offer(tr("Any error"), {TaggingFilter::AnyError})
                     : offer(name.front().toUpper() + name.mid(1),
                             {TaggingFilter::Outcome, static_cast<SpanOutcome>(outcome)});
    }
    offer(tr("Ill-formed tags"), {TaggingFilter::IllFormed});
    if (tagged.crf) {
        offer(tr("Under %1% sure").arg(100 * kLowConfidence), {TaggingFilter::Uncertain});
    }
    m_types->addItem(tr("Every type"));
    for (const std::string& type : tagged.tags.types) {
        m_types->addItem(seriesIcon(m_types->count() - 1), shown(type));
    }
    m_table->setColumnHidden(
        2, tagged.gold.empty() &&
               std::ranges::none_of(m_focus.review()->sentences, &TaggingReview::Sentence::isIllFormed));
    m_table->setColumnHidden(3, !tagged.crf);
}

void TaggedList::applyChoices() {
    TaggingFilter filter = m_filters.at(m_kinds->currentIndex());
    filter.type = m_types->currentIndex() > 0 ? std::optional(m_types->currentIndex() - 1) : std::nullopt;
    m_focus.setFilter(filter);
}

Integers TaggedList::shownSentences() const {
    Integers sentences;
    for (const std::size_t record : m_table->shownRecords()) {
        sentences.push_back(m_focus.listed().at(record));
    }
    std::ranges::sort(sentences);
    return sentences;
}

void TaggedList::showCount() {
    m_count->setText(shown(formatCount(std::ssize(m_table->shownRecords()), "sentence")) +
                     (m_focus.origin().isEmpty() ? QString() : ": " + m_focus.origin()));
}

void TaggedList::refresh() {
    static constexpr std::int64_t kMostWordsListed = 200;
    const TaggingFilter& filter = m_focus.filter();
    const auto same = std::ranges::find_if(m_filters, [&](const TaggingFilter& each) {
        return each.kind == filter.kind && each.outcome == filter.outcome;
    });
    m_kinds->setCurrentIndex(same == m_filters.end() ? 0 : static_cast<int>(same - m_filters.begin()));
    m_types->setCurrentIndex(filter.type.value_or(-1) + 1);
    const Integers& listed = m_focus.listed();
    m_clear->setVisible(!m_focus.origin().isEmpty());
    m_table->setRecords(
        listed.size(),
        [review = m_focus.review(), listed](std::size_t index, int column) {
            const std::int64_t sentence = listed[index];
            const TaggingReview::Sentence& facts = review->sentences[sentence];
            if (column == 1) {
                return RecordCell{isolated(printable(review->tagged->textOf(
                    sentence, 0, std::min(review->tagged->lengthOf(sentence), kMostWordsListed))))};
            }
            if (column == 2) {
                return RecordCell{shown(facts.errors()),
                                  static_cast<double>(std::ssize(facts.verdicts) -
                                                      std::ranges::count(facts.verdicts, SpanOutcome::Correct,
                                                                         &SpanVerdict::outcome))};
            }
            return column == 0 ? RecordCell{QString::number(sentence + 1), static_cast<double>(sentence + 1)}
                               : RecordCell{std::isnan(facts.confidence)
                                                ? QString()
                                                : QString("%1%").arg(qRound(100 * facts.confidence)),
                                            facts.confidence};
        },
        tr("No sentence passes this filter"));
    showCount();
    if (m_focus.sentence() >= 0) {
        m_table->select(std::ranges::lower_bound(listed, m_focus.sentence()) - listed.begin());
    }
}

} // namespace loupe
