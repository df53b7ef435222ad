//! The values of `metadata.rb`, and the methods on them that change nothing.

use std::{cmp::Ordering, rc::Rc};

/// Conditions on Chef's version are answered for this one. Taking both branches would give false conflicts.
const CHEF_VERSION: &str = "18.4.0";
/// Longer text, or a longer list, is no name, label or constraint. This also stops a value that doubles itself.
const MAX_LENGTH: usize = 4096;
/// Where the cookbook is taken to lie, for paths built from `__FILE__`.
pub const COOKBOOK: &str = "/cookbook";

#[derive(Clone, Debug)]
pub enum Value {
    Unknown,
    Nil,
    Bool(bool),
    Text(Rc<str>),
    /// A number or a version, as written. These compare part by part.
    Number(Rc<str>),
    /// A hash is a list of pairs.
    List(Rc<[Value]>),
    Requirement(Rc<str>),
    /// A class or module, by its full name.
    Constant(Rc<str>),
}

use Value::*;

impl Value {
    pub fn text(text: &str) -> Self {
        if text.len() <= MAX_LENGTH { Text(text.into()) } else { Unknown }
    }

    pub fn list(items: Vec<Value>) -> Self {
        if items.len() <= MAX_LENGTH { List(items.into()) } else { Unknown }
    }

    pub fn constant(name: &str) -> Self {
        match name.trim_start_matches("::") {
            "Chef::VERSION" => Number(CHEF_VERSION.into()),
            name => Constant(name.into()),
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Text(text) | Number(text) => Some(text),
            _ => None,
        }
    }

    pub fn truth(&self) -> Option<bool> {
        match self {
            Unknown | Constant(_) => None,
            Nil | Bool(false) => Some(false),
            _ => Some(true),
        }
    }

    fn parts(&self) -> Option<[u64; 3]> {
        let mut parts = self.as_text()?.split('.').map(str::parse);
        let mut next = || parts.next().unwrap_or(Ok(0)).ok();
        Some([next()?, next()?, next()?])
    }

    fn compare(&self, other: &Value) -> Option<Ordering> {
        match (self, other) {
            (Text(a), Text(b)) => Some(a.cmp(b)),
            _ => Some(self.parts()?.cmp(&other.parts()?)),
        }
    }

    /// `None` for a method that is not understood. An operator is a method too.
    pub fn call(&self, method: &str, arguments: &[Value]) -> Option<Value> {
        let number = |parts: &[u64]| Number(parts.iter().map(u64::to_string).collect::<Vec<_>>().join(".").into());
        Some(match (self, method, arguments) {
            (_, "freeze" | "dup", []) => self.clone(),
            (Text(text) | Number(text), "to_s" | "to_sym", []) => Text(text.clone()),
            (Text(text), "strip" | "chomp" | "rstrip", []) => Self::text(text.trim()),
            (Text(a), "+", [Text(b)]) => Self::text(&format!("{a}{b}")),
            (Text(text) | Number(text), "split", [Text(by)]) => Self::list(text.split(&**by).map(Self::text).collect()),
            (Text(_) | Number(_), "to_i", []) => number(&self.parts()?[..1]),
            (Text(_) | Number(_), "to_f", []) => number(&self.parts()?[..2]),
            (Number(_), "instance_of?", [Constant(class)]) if &**class == "String" => Bool(false),
            (_, "==", [other]) => Bool(self.compare(other)?.is_eq()),
            (_, "!=", [other]) => Bool(self.compare(other)?.is_ne()),
            (_, "<", [other]) => Bool(self.compare(other)?.is_lt()),
            (_, "<=", [other]) => Bool(self.compare(other)?.is_le()),
            (_, ">", [other]) => Bool(self.compare(other)?.is_gt()),
            (_, ">=", [other]) => Bool(self.compare(other)?.is_ge()),
            (List(_), "sort" | "uniq", []) => self.clone(),
            (List(items), "first", []) => items.first()?.clone(),
            (List(items), "[]", [Number(index)]) => items.get(index.parse::<usize>().ok()?)?.clone(),
            (List(a), "+", [List(b)]) => Self::list([&**a, &**b].concat()),
            (Requirement(text), "satisfied_by?", [version]) => Bool(
                text.parse::<pinion_model::constraint::Constraint>().ok()?.allows(&version.as_text()?.parse().ok()?),
            ),
            (Constant(class), _, _) => {
                let texts: Vec<&str> = arguments.iter().map(Value::as_text).collect::<Option<_>>()?;
                match (&**class, method, &texts[..]) {
                    ("Gem::Version" | "Chef::Version", "new", [version]) => Number((*version).into()),
                    ("Gem::Requirement", "new", [requirement]) => Requirement((*requirement).into()),
                    ("File", "join", parts) => Self::text(&parts.join("/")),
                    ("File", "dirname", [path]) => Self::text(path.rsplit_once('/')?.0),
                    ("File", "expand_path", [path]) => Self::text(&absolute(path, COOKBOOK)),
                    ("File", "expand_path", [path, base]) => Self::text(&absolute(path, base)),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }
}

/// `path` taken from `base`, with `.` and `..` worked out.
pub fn absolute(path: &str, base: &str) -> String {
    let base = if path.starts_with('/') { "" } else { base };
    let mut parts = Vec::new();
    for part in base.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    format!("/{}", parts.join("/"))
}
