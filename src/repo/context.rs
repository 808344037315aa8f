//! What surrounds an expression, and so what is done with its value.

use super::catalog::Kind as Type;
use crate::freeze::recognise::flag;
use crate::parse::jinja::{Expr, Kind};
use crate::parse::value::Value;

#[derive(Clone, Copy, Default)]
pub struct Context {
    /// Taken as true or false, with no `| bool`.
    pub is_tested: bool,
    /// Its value is that of a whole condition, which must be a boolean.
    pub is_the_answer: bool,
    /// The type of the literal that it is compared with.
    pub compared_with: Option<Type>,
    /// Under an odd number of negations.
    pub is_negated: bool,
    /// A string boolean does no harm here: it is converted, compared with text, printed or only looked for.
    pub takes_text: bool,
    pub asks_if_defined: bool,
    pub has_default: bool,
    pub has_false_default: bool,
    pub decides: bool,
    /// In an `assert` or a `fail`, where a missing fact can be what fails the play.
    pub is_asserted: bool,
}

pub fn is_falsy(default: Option<&Expr>) -> bool {
    default.is_none_or(|expr| match &expr.kind {
        Kind::Literal(Value::Null) => true,
        Kind::Literal(value) => {
            flag::truth(&value.clone().into()) == Some(false) || expr.as_text() == Some("")
        }
        _ => false,
    })
}

/// Text counts only where it spells a boolean or a number. Any other may stand for "no value".
fn type_of(literal: &Expr) -> Option<Type> {
    match &literal.kind {
        Kind::Literal(Value::Bool(_)) => Some(Type::Boolean),
        Kind::Literal(Value::Int(_)) => Some(Type::Number),
        Kind::Literal(Value::Text(text)) => {
            (flag::boolean_word(text).is_some() || text.parse::<f64>().is_ok()).then_some(Type::Text)
        }
        Kind::List => type_of(literal.parts.first()?)
            .filter(|first| literal.parts.iter().all(|item| type_of(item) == Some(*first))),
        _ => None,
    }
}

/// A string, or a list with one.
fn is_text(literal: &Expr) -> bool {
    literal.as_text().is_some() || matches!(literal.kind, Kind::List) && literal.parts.iter().any(is_text)
}

impl Context {
    /// The context of one part of an expression that has this one.
    pub fn within(self, expr: &Expr, index: usize) -> Self {
        let plain = Self {
            is_negated: self.is_negated,
            decides: self.decides,
            is_asserted: self.is_asserted,
            ..Self::default()
        };
        let tested_if = |is_tested| Self { is_tested, ..plain };
        let negated_if = |negates: bool| self.is_negated != negates;
        let other_side = || {
            expr.parts
                .get(1 - index.min(1))
                .filter(|other| !matches!(other.kind, Kind::List))
                .and_then(type_of)
        };
        match &expr.kind {
            Kind::Operator("not") => Self { is_negated: negated_if(true), ..tested_if(true) },
            Kind::Operator("and" | "or") => {
                Self { is_the_answer: self.is_the_answer && index == 1, ..tested_if(self.is_tested) }
            }
            Kind::Operator(operator @ ("==" | "!=")) => {
                let compared_with = other_side();
                // `a != true` and `a == false` both negate `a`.
                let negates = (*operator == "!=") != is_falsy(expr.parts.get(1));
                Self {
                    is_negated: negated_if(negates),
                    compared_with,
                    takes_text: is_text(&expr.parts[1 - index.min(1)]),
                    ..tested_if(compared_with == Some(Type::Boolean))
                }
            }
            Kind::Operator("<" | "<=" | ">" | ">=") => Self { compared_with: other_side(), ..plain },
            Kind::Operator("~") => Self { takes_text: true, ..plain },
            Kind::Operator("in") if index == 1 => Self { takes_text: true, ..plain },
            // The later parts of the other kinds are arguments and branches.
            _ if index > 0 => plain,
            Kind::Operator("in") if matches!(expr.parts[1].kind, Kind::List) => {
                Self { compared_with: type_of(&expr.parts[1]), takes_text: is_text(&expr.parts[1]), ..plain }
            }
            Kind::Conditional => tested_if(true),
            Kind::Filter(name) => match name.as_str() {
                "default" | "d" => {
                    Self { has_default: true, has_false_default: is_falsy(expr.parts.get(1)), ..self }
                }
                "bool" => Self {
                    is_tested: false,
                    takes_text: true,
                    is_the_answer: false,
                    compared_with: None,
                    ..self
                },
                "lower" | "upper" | "trim" | "string" => Self { takes_text: self.takes_text, ..plain },
                "ternary" => tested_if(true),
                _ => plain,
            },
            Kind::Test(name) => match name.as_str() {
                "defined" => Self { asks_if_defined: true, takes_text: true, ..plain },
                "undefined" => {
                    Self { asks_if_defined: true, takes_text: true, is_negated: negated_if(true), ..plain }
                }
                "true" | "false" => tested_if(true),
                "truthy" => tested_if(expr.parts.len() == 1),
                _ => plain,
            },
            _ => plain,
        }
    }
}
