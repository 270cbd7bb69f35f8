#include "core/chat/jinja/renderer.h"

#include "core/base/text.h"
#include "core/chat/jinja/builtins.h"
#include "core/chat/jinja/lexer.h"
#include "core/chat/jinja/operators.h"
#include "core/chat/jinja/printing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace loupe::jinja {
namespace {

/// Of expressions, blocks and macros together, which keeps the stack within a few megabytes.
constexpr int kDeepestEvaluation = 500;

struct Scope : std::enable_shared_from_this<Scope> {
    std::shared_ptr<const Scope> outer;
    std::map<std::string, Value> variables;

    std::shared_ptr<Scope> inner() const {
        auto made = std::make_shared<Scope>();
        made->outer = shared_from_this();
        return made;
    }
};

class Renderer {
public:
    Rendered run(const Block& block, const std::map<std::string, Value>& variables) && {
        const auto scope = std::make_shared<Scope>();
        scope->variables = variables;
        execute(block, *scope);
        return std::move(m_rendered);
    }

private:
    enum class Flow { Onward, Break, Continue };

    /// Runs one step at a line, within the limits.
    template <class Work>
    auto stepAt(int line, const Work& work) {
        try {
            m_budget.spend();
            if (++m_depth > kDeepestEvaluation) {
                throw Error(
                    fmt::format("its calls nest deeper than the limit of {} levels", kDeepestEvaluation));
            }
            auto result = work();
            --m_depth;
            return result;
        } catch (const Error& error) {
            throw atLine(line, error);
        }
    }

    void write(const std::string& text) {
        m_budget.spendOnAppending(m_rendered.text, text);
        m_rendered.text += text;
    }

    Flow execute(const Block& block, Scope& scope) {
        for (const Statement& statement : block) {
            if (const Flow flow = stepAt(statement.line, [&] { return execute(statement, scope); });
                flow != Flow::Onward) {
                return flow;
            }
        }
        return Flow::Onward;
    }

    Flow execute(const Statement& statement, Scope& scope) {
        using enum Statement::Kind;
        switch (statement.kind) {
        case Text:
            write(statement.text);
            break;
        case Print:
            write(printed(evaluate(statement.expressions.front(), scope), m_budget));
            break;
        case If:
            return branch(statement, scope);
        case For:
            return loop(statement, scope);
        case Set:
        case SetField:
            assign(statement, scope);
            break;
        case Macro:
            scope.variables[statement.text] = macroOf(statement, scope);
            break;
        case Generation:
            markGenerated(statement.blocks.front(), scope);
            break;
        case Break:
            return Flow::Break;
        case Continue:
            return Flow::Continue;
        }
        return Flow::Onward;
    }

    Flow branch(const Statement& statement, Scope& scope) {
        for (std::size_t place = 0; place < statement.blocks.size(); ++place) {
            if (place == statement.expressions.size() ||
                evaluate(statement.expressions[place], scope).isTrue()) {
                return execute(statement.blocks[place], scope);
            }
        }
        return Flow::Onward;
    }

    void bindNames(const std::vector<std::string>& names, const Value& value, Scope& scope) {
        const std::vector<Value> parts = names.size() == 1 ? std::vector{value} : itemsOf(value, m_budget);
        if (parts.size() != names.size()) {
            throw Error(fmt::format("{} are unpacked into {} names", formatCount(std::ssize(parts), "value"),
                                    names.size()));
        }
        for (std::size_t place = 0; place < names.size(); ++place) {
            scope.variables[names[place]] = parts[place];
        }
    }

    Value loopAt(const std::vector<Value>& items, std::int64_t index) {
        static const std::array<Value, 9> kFields{"index0",   "first",  "last",     "index",    "previtem",
                                                  "nextitem", "length", "revindex", "revindex0"};
        const std::int64_t count = std::ssize(items);
        const std::array<Value, kFields.size()> values{index,
                                                       index == 0,
                                                       index + 1 == count,
                                                       index + 1,
                                                       index > 0 ? items[index - 1] : Undefined{"previtem"},
                                                       index + 1 < count ? items[index + 1]
                                                                         : Undefined{"nextitem"},
                                                       count,
                                                       count - index,
                                                       count - index - 1};
        m_budget.spend(kFields.size());
        Dict fields{.kind = Dict::Kind::Object};
        fields.items.reserve(kFields.size());
        for (std::size_t place = 0; place < kFields.size(); ++place) {
            fields.items.emplace_back(kFields.at(place), values.at(place));
        }
        return fields;
    }

    /// Each turn has a scope of its own, so what it sets is gone after it.
    Flow loop(const Statement& statement, const Scope& scope) {
        std::vector<Value> items = itemsOf(evaluate(statement.expressions.front(), scope), m_budget);
        if (statement.expressions.size() > 1) {
            std::erase_if(items, [&](const Value& item) {
                const std::shared_ptr<Scope> inner = scope.inner();
                bindNames(statement.names, item, *inner);
                return !evaluate(statement.expressions.back(), *inner).isTrue();
            });
        }
        for (std::int64_t index = 0; index < std::ssize(items); ++index) {
            const std::shared_ptr<Scope> inner = scope.inner();
            bindNames(statement.names, items[index], *inner);
            inner->variables["loop"] = loopAt(items, index);
            if (execute(statement.blocks.front(), *inner) == Flow::Break) {
                break;
            }
        }
        return items.empty() && statement.blocks.size() > 1 ? execute(statement.blocks.back(), *scope.inner())
                                                            : Flow::Onward;
    }

    std::string captured(const Block& block, Scope& scope) {
        std::string outer = std::exchange(m_rendered.text, {});
        ++m_captures;
        execute(block, scope);
        --m_captures;
        return std::exchange(m_rendered.text, std::move(outer));
    }

    void markGenerated(const Block& block, const Scope& scope) {
        const std::size_t begin = m_rendered.text.size();
        execute(block, *scope.inner());
        if (m_captures == 0) { // where a macro's text will stand is not known
            m_rendered.generated.emplace_back(begin, m_rendered.text.size());
        }
    }

    void assign(const Statement& statement, Scope& scope) {
        Value value = statement.expressions.empty() ? captured(statement.blocks.front(), *scope.inner())
                                                    : evaluate(statement.expressions.front(), scope);
        if (statement.kind == Statement::Kind::Set) {
            return bindNames(statement.names, value, scope);
        }
        const Value owner = lookUp(statement.names.front(), scope);
        if (owner.dict() == nullptr || owner.dict()->kind != Dict::Kind::Namespace) {
            throw owner.unfitFor("a namespace");
        }
        setKey(*owner.dict(), statement.text, std::move(value), m_budget);
    }

    /// It sees the scope that it was defined in, which holds it, and so must not be held by it.
    Value macroOf(const Statement& macro, const Scope& scope) {
        return Function([this, &macro,
                         defined = scope.weak_from_this()](const Arguments& arguments) -> Value {
            const std::shared_ptr<const Scope> outer = defined.lock();
            if (!outer) {
                throw Error("a macro is called after the block that defined it has ended");
            }
            const std::shared_ptr<Scope> inner = outer->inner();
            const std::size_t required = macro.names.size() - macro.expressions.size();
            m_budget.spend(macro.names.size() * (1 + arguments.named.size()));
            const std::vector<Value> given = arguments.bind(fmt::format("{}", fmt::join(macro.names, " ")));
            for (std::size_t place = 0; place < macro.names.size(); ++place) {
                const std::string& name = macro.names[place];
                const bool isGiven =
                    place < arguments.positional.size() ||
                    std::ranges::count(arguments.named, name, &std::pair<std::string, Value>::first) > 0;
                inner->variables[name] = isGiven ? given[place]
                                         : place < required
                                             ? Undefined{name}
                                             : evaluate(macro.expressions[place - required], *inner);
            }
            return captured(macro.blocks.front(), *inner);
        });
    }

    static Value lookUp(const std::string& name, const Scope& scope) {
        for (const Scope* each = &scope; each != nullptr; each = each->outer.get()) {
            if (const auto found = each->variables.find(name); found != each->variables.end()) {
                return found->second;
            }
        }
        return globalNamed(name);
    }

    Value evaluate(const Expression& expression, const Scope& scope) {
        return stepAt(expression.line, [&] { return valueOf(expression, scope); });
    }

    Value valueOf(const Expression& expression, const Scope& scope) {

        const auto part = [&](std::size_t place) { return evaluate(expression.parts[place], scope); };
        switch (expression.kind) {
        case Expression::Kind::Literal:
            return expression.value;
        case Expression::Kind::Name:
            return lookUp(expression.name, scope);
        case Expression::Kind::List:
        case Expression::Kind::Tuple:
        case Expression::Kind::Dict:
            return collection(expression, scope);
        case Expression::Kind::Attribute:
            return attributeOf(part(0), expression.value, m_budget);
        case Expression::Kind::Item:
            return itemOf(part(0), part(1), m_budget);
        case Expression::Kind::Slice:
            return sliceOf(part(0), part(1), part(2), part(3), m_budget);
        case Expression::Kind::Call:
        case Expression::Kind::Filter:
        case Expression::Kind::Test:
            return call(expression, scope);
        case Expression::Kind::Keyword:
            return part(0);
        case Expression::Kind::Not:
            return !part(0).isTrue();
        case Expression::Kind::Choice:
            return part(1).isTrue() ? part(0) : expression.parts.size() > 2 ? part(2) : Value();
        case Expression::Kind::And:
        case Expression::Kind::Or:
        case Expression::Kind::Operator:
            break;
        }
        const Value left = part(0);
        if (expression.kind == Expression::Kind::Operator) {
            return applyOperator(expression.name, left, part(1), m_budget);
        }
        return left.isTrue() == (expression.kind == Expression::Kind::And) ? part(1) : left;
    }

    Value collection(const Expression& expression, const Scope& scope) {
        List list{.isTuple = expression.kind == Expression::Kind::Tuple};
        for (const Expression& part : expression.parts) {
            list.items.push_back(evaluate(part, scope));
        }
        if (expression.kind != Expression::Kind::Dict) {
            return list;
        }
        Dict dict;
        for (std::size_t place = 0; place < list.items.size(); place += 2) {
            setKey(dict, list.items[place], list.items[place + 1], m_budget);
        }
        return dict;
    }

    Value call(const Expression& expression, const Scope& scope) {
        const Value first = evaluate(expression.parts.front(), scope);
        Arguments arguments{m_budget};
        for (const Expression& argument : std::span(expression.parts).subspan(1)) {
            if (argument.kind == Expression::Kind::Keyword && argument.name.empty()) {
                const Value mapping = evaluate(argument, scope);
                if (!mapping.isMapping()) {
                    throw mapping.unfitFor("a mapping");
                }
                m_budget.spend(mapping.dict()->items.size());
                for (const auto& [name, value] : mapping.dict()->items) {
                    m_budget.spend(name.text().size());
                    arguments.named.emplace_back(name.text(), value);
                }
            } else if (argument.kind == Expression::Kind::Keyword) {
                arguments.named.emplace_back(argument.name, evaluate(argument, scope));
            } else {
                arguments.positional.push_back(evaluate(argument, scope));
            }
        }
        if (expression.kind != Expression::Kind::Call) {
            return expression.kind == Expression::Kind::Filter
                       ? applyFilter(expression.name, first, arguments)
                       : applyTest(expression.name, first, arguments);
        }
        if (first.function() == nullptr) {
            throw first.unfitFor("a function");
        }
        return (*first.function())(arguments);
    }

    Budget m_budget;
    Rendered m_rendered;
    int m_depth = 0;
    int m_captures = 0;
};

} // namespace

Rendered render(const Block& block, const std::map<std::string, Value>& variables) {
    return Renderer().run(block, variables);
}

} // namespace loupe::jinja
