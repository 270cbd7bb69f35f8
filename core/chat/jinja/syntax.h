#pragma once

#include "core/chat/jinja/value.h"

namespace loupe::jinja {

struct Expression {
    enum class Kind {
        Literal,
        Name,
        List,
        Tuple,
        Dict,      ///< keys and values in turn
        Attribute, ///< of its part, named by `value`
        Item,
        Slice,
        Call,     ///< of its first part, with the others
        Filter,   ///< the same, named by `name`
        Test,     ///< the same
        Keyword,  ///< an argument of those, with its `name`. Without one it is a mapping of such, as after **
        Operator, ///< `name` is its symbol
        Not,
        And,
        Or,
        Choice, ///< a value, its condition, and perhaps another value
    };

    Kind kind = Kind::Literal;
    int line = 0;
    std::string name;
    Value value;
    std::vector<Expression> parts;
    int height = 1;
};

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
    enum class Kind {
        Text,
        Print,
        If,       ///< a block for each condition, and perhaps one more
        For,      ///< over its expression, perhaps with a condition and a block for when nothing passes
        Set,      ///< to its expression, or else to its block's text
        SetField, ///< the same, for the field `text` of the namespace in `names`
        Macro,    ///< named `text`, with a default for each of its last parameters
        Generation,
        Break,
        Continue,
    };

    Kind kind = Kind::Text;
    int line = 0;
    std::string text;
    std::vector<std::string> names; ///< that it binds
    std::vector<Expression> expressions;
    std::vector<Block> blocks;
};

/// Throws, with the line, for what is not Jinja or is not built.
Block parseTemplate(std::string_view source);

} // namespace loupe::jinja
