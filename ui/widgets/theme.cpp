#include "ui/widgets/theme.h"

#include <QApplication>
#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QSvgRenderer>

#include <array>
#include <cmath>

namespace loupe {
namespace {

const Theme kDark{true,     0x14171C, 0x1B1F26, 0x252B34, 0x303844,
                  0xE7EAF0, 0x9BA5B4, 0x4CC9C0, 0xF2B24C, 0xFF8080};
const Theme kLight{false,    0xF3F4F7, 0xFFFFFF, 0xE8EBF0, 0xD5DAE2,
                   0x1A1F27, 0x566070, 0x08706B, 0x8A5700, 0xB92B34};

const Theme* currentTheme = &kLight;

QByteArray resource(const QString& name) {
    QFile file(":/" + name);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

QColor faint(const Theme& colours) {
    return blended(colours.panel, colours.muted, 0.5F);
}

QColor selection(const Theme& colours) {
    return blended(colours.panel, colours.accent, 0.2F);
}

QPalette paletteOf(const Theme& colours) {
    QPalette palette(colours.raised, colours.window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText,
                            QPalette::HighlightedText, QPalette::ToolTipText}) {
        palette.setColor(role, colours.text);
        palette.setColor(QPalette::Disabled, role, faint(colours));
    }
    palette.setColor(QPalette::Base, colours.panel);
    palette.setColor(QPalette::AlternateBase, colours.window);
    palette.setColor(QPalette::Highlight, selection(colours));
    palette.setColor(QPalette::PlaceholderText, colours.muted);
    palette.setColor(QPalette::Link, colours.accent);
    return palette;
}

QString styleSheetOf(const Theme& colours) {
    QString sheet = QString::fromUtf8(resource("style.qss"));
    // A name comes before any that is its beginning.
    const std::initializer_list<std::pair<const char*, QColor>> tokens{
        {"@accentVeil", translucent(colours.accent, 0.12F)},
        {"@errorVeil", blended(colours.panel, colours.error, 0.12F)},
        {"@warningVeil", blended(colours.panel, colours.warning, 0.1F)},
        {"@selection", selection(colours)},
        {"@faint", faint(colours)},
        {"@window", colours.window},
        {"@panel", colours.panel},
        {"@raised", colours.raised},
        {"@border", colours.border},
        {"@text", colours.text},
        {"@muted", colours.muted},
        {"@accent", colours.accent},
        {"@warning", colours.warning},
        {"@error", colours.error}};
    for (const auto& [name, colour] : tokens) {
        sheet.replace(name, colour.name(QColor::HexArgb));
    }
    return sheet;
}

class ThemedIconEngine final : public QIconEngine {
public:
    ThemedIconEngine(QByteArray svg, QColor Theme::* colour) : m_svg(std::move(svg)), m_colour(colour) {}

    QIconEngine* clone() const override { return new ThemedIconEngine(m_svg, m_colour); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
        const QColor enabled =
            state == QIcon::On && m_colour == &Theme::muted ? theme().accent : theme().*m_colour;
        const QColor colour = mode == QIcon::Disabled ? faint(theme()) : enabled;
        QSvgRenderer(QByteArray(m_svg).replace("currentColor", colour.name().toLatin1()))
            .render(painter, rect);
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        QPixmap image(size.expandedTo({1, 1})); // a button may ask before it is laid out
        image.fill(Qt::transparent);
        QPainter painter(&image);
        paint(&painter, image.rect(), mode, state);
        return image;
    }

private:
    QByteArray m_svg;
    QColor Theme::* m_colour;
};

} // namespace

const Theme& theme() {
    return *currentTheme;
}

void applyTheme(bool dark) {
    currentTheme = dark ? &kDark : &kLight;
    if (qApp->styleSheet().isEmpty()) {
        QApplication::setStyle("Fusion");
        QFont font = QApplication::font();
        font.setFamilies({"Inter", font.family()});
        font.setPixelSize(13);
        font.setStyleStrategy(QFont::PreferNoShaping); // a ligature would redraw "->" or "<|" in users' text
        QApplication::setFont(font);
    }
    QApplication::setPalette(paletteOf(theme()));
    qApp->setStyleSheet(styleSheetOf(theme()));
}

QColor translucent(QColor colour, float alpha) {
    colour.setAlphaF(alpha);
    return colour;
}

QColor seriesColour(std::size_t index) {
    constexpr std::array<QRgb, 6> kOnDark{0x4CC9C0, 0xA99BFF, 0xF2A65A, 0x6DB3F5, 0xF08CC0, 0xB3CF62};
    constexpr std::array<QRgb, 6> kOnLight{0x0E8A83, 0x6F58D9, 0xC46A12, 0x2374C4, 0xC03E82, 0x667F1B};
    return (theme().dark ? kOnDark : kOnLight).at(index % kOnDark.size());
}

QIcon seriesIcon(std::size_t index) {
    QPixmap dot(32, 32);
    dot.fill(Qt::transparent);
    QPainter painter(&dot);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(seriesColour(index));
    painter.drawEllipse(7, 7, 18, 18);
    painter.end();
    QIcon icon(dot);
    icon.addPixmap(dot, QIcon::Selected);
    return icon;
}

QFont monoFont() {
    QFont font({"JetBrains Mono", "monospace"});
    font.setPixelSize(12);
    font.setStyleStrategy(QFont::PreferNoShaping);
    return font;
}

QIcon themedIcon(const QString& name, QColor Theme::* colour) {
    return QIcon(new ThemedIconEngine(resource("icons/" + name + ".svg"), colour));
}

QIcon findingIcon(bool isError) {
    static const std::array kIcons{themedIcon("alert", &Theme::warning), themedIcon("error", &Theme::error)};
    return kIcons[isError ? 1 : 0];
}

} // namespace loupe
