//! A cookbook's `metadata.rb`, read from its syntax tree. Ruby is never run.
//!
//! The reader follows the little Ruby that such files use: literals, variables, loops over lists, conditions on Chef's
//! version, and reading a file of the cookbook. Anything else is `Unknown`, and whatever depends on it is refused.

mod evaluate;
mod value;

use pinion_model::{Code, Error, Name, Result, dependency::Dependency, label::Label};
use tree_sitter::Node;

use self::{evaluate::Evaluator, value::Value};
use super::{Unknown, dependency, first_fault, syntax_tree};

/// Gives the text of a file of the cookbook, if it has one at that path.
type ReadFile<'a> = &'a dyn Fn(&str) -> Result<Option<String>>;

const WAY_OUT: &str =
    "Pinion does not run Ruby. Write it with literals, add a metadata.json, or state it in pinion.toml.";

struct Declared {
    name: Result<Option<Name>>,
    label: Result<Option<Label>>,
    dependencies: Result<Vec<Dependency>>,
}

/// The member of `metadata.json` for each call that only Chef itself acts on. One whose calls cannot be known is null.
type Others = std::collections::BTreeMap<&'static str, Option<Vec<Vec<String>>>>;

/// Answers what `metadata.json` would hold of the parts that can be known. A name that is not declared is empty.
pub(super) fn read(file: &str, source: &str, read_file: ReadFile, unknown: &mut Unknown) -> Result<serde_json::Value> {
    check_heredocs(source).map_err(|error| error.within(file))?;
    let tree = syntax_tree(tree_sitter_ruby::LANGUAGE, source)?;
    let mut declarations = Declarations {
        file,
        source,
        others: Others::new(),
        declared: Declared { name: Ok(None), label: Ok(None), dependencies: Ok(Vec::new()) },
    };
    match first_fault(&tree) {
        Some(node) => {
            let error =
                declarations.error(node, "is not valid Ruby").remedy("Correct it; `ruby -c metadata.rb` says more.");
            declarations.declared =
                Declared { name: Err(error.clone()), label: Err(error.clone()), dependencies: Err(error) };
        }
        None => Evaluator::new(&mut declarations, read_file).run(tree.root_node())?,
    }
    let Declared { name, label, dependencies } = declarations.declared;
    let needs = dependencies
        .iter()
        .flatten()
        .map(|it| (it.name.to_string(), it.constraint.as_ref().map(|it| it.to_string()).unwrap_or_default().into()));
    let name_text = name.iter().flatten().next().map_or("", |name| name);
    let mut document = serde_json::json!({ "name": name_text, "dependencies": serde_json::Map::from_iter(needs) });
    if let Ok(Some(label)) = &label {
        document["version"] = label.to_string().into();
    }
    declarations.others.into_iter().for_each(|(member, calls)| document[member] = serde_json::json!(calls));
    *unknown = Unknown { name: name.err(), label: label.err(), dependencies: dependencies.err() };
    Ok(document)
}

/// The parser keeps its open heredocs and literals in 1,024 bytes: 4 and its name for a heredoc, and 5 for a literal.
/// It aborts the process if a heredoc overflows them, or has a name of over 255. So all that might open either is counted.
fn check_heredocs(source: &str) -> Result<()> {
    const QUOTES: [char; 3] = ['\'', '"', '`'];
    let name_length = |rest: &str| match rest.chars().next() {
        Some(quote) if QUOTES.contains(&quote) => rest[1..].find(quote).unwrap_or(rest.len()),
        _ => rest.find(|it: char| it.is_ascii() && !it.is_ascii_alphanumeric() && it != '_').unwrap_or(rest.len()),
    };
    let openers = source.match_indices('<').filter(|(at, _)| source[..*at].ends_with('<'));
    let names = openers.map(|(at, _)| name_length(source[at + 1..].trim_start_matches(['-', '~'])));
    let heredocs: usize = names.filter(|length| *length > 0).map(|length| length + 4).sum();
    let literals = source.matches(QUOTES).count() + source.matches(['/', '%']).count();
    if heredocs == 0 || (heredocs <= 255 && heredocs + 5 * literals <= 1020) {
        return Ok(());
    }
    Err(Error::new(Code::TooLarge, "It has a heredoc (<<) with a very long name, or beside very many quotes.")
        .remedy("Write that text as a plain string, or add a metadata.json."))
}

/// The calls that matter.
#[derive(Clone, Copy)]
enum Call {
    Name,
    Version,
    Depends,
    Other(&'static str),
}

impl Call {
    fn named(method: &str) -> Option<Self> {
        match method {
            "name" => Some(Self::Name),
            "version" => Some(Self::Version),
            "depends" => Some(Self::Depends),
            "gem" => Some(Self::Other("gems")),
            "chef_version" => Some(Self::Other("chef_versions")),
            "ohai_version" => Some(Self::Other("ohai_versions")),
            _ => None,
        }
    }
}

struct Declarations<'a> {
    file: &'a str,
    source: &'a str,
    declared: Declared,
    others: Others,
}

impl Declarations<'_> {
    fn record(&mut self, call: Call, arguments: &[Value], node: Node) {
        let Some(texts) = arguments.iter().map(Value::as_text).collect::<Option<Vec<_>>>() else {
            return self.refuse(call, node);
        };
        let place = self.place(node);
        let here = |error: Error| error.within(&place);
        match (call, &texts[..], &mut self.declared.dependencies) {
            (Call::Other(member), texts, _) => self
                .others
                .entry(member)
                .or_insert(Some(Vec::new()))
                .iter_mut()
                .for_each(|calls| calls.push(texts.iter().map(|it| it.to_string()).collect())),
            (Call::Name, [name], _) => self.declared.name = name.parse().map(Some).map_err(here),
            (Call::Version, [label], _) => self.declared.label = label.parse().map(Some).map_err(here),
            (Call::Depends, [name, constraints @ ..], Ok(dependencies)) => {
                match dependency(name, &constraints.join(", ")) {
                    Ok(dependency) => {
                        dependencies.retain(|earlier| earlier.name != dependency.name);
                        dependencies.push(dependency);
                    }
                    Err(error) => self.declared.dependencies = Err(here(error)),
                }
            }
            _ => self.refuse(call, node),
        }
    }

    /// What `call` would declare cannot be known. The first cause is the one that is reported.
    fn refuse(&mut self, call: Call, node: Node) {
        let declared = &self.declared;
        match call {
            Call::Other(member) => drop(self.others.insert(member, None)),
            Call::Name if declared.name.is_ok() => self.declared.name = Err(self.unknowable(node)),
            Call::Version if declared.label.is_ok() => self.declared.label = Err(self.unknowable(node)),
            Call::Depends if declared.dependencies.is_ok() => self.declared.dependencies = Err(self.unknowable(node)),
            _ => {}
        }
    }

    fn unknowable(&self, node: Node) -> Error {
        self.error(node, "cannot be worked out from the cookbook's files").remedy(WAY_OUT)
    }

    fn error(&self, node: Node, fault: &str) -> Error {
        let line = self.source.lines().nth(node.start_position().row).unwrap_or_default();
        Error::invalid(format!("`{}` {fault}.", pinion_model::words::shorten(line.trim(), 80))).within(self.place(node))
    }

    fn place(&self, node: Node) -> String {
        format!("{}:{}", self.file, node.start_position().row + 1)
    }
}
