//! Walks the syntax tree of `metadata.rb`. Code that is not understood is skipped, with all that it could have changed.

use std::collections::HashMap;

use pinion_model::{Code, Error, Result};
use tree_sitter::Node;

use super::{
    Call, Declarations, ReadFile,
    value::{COOKBOOK, Value, absolute},
};

const MAX_DEPTH: usize = 64;
/// Syntax nodes visited. The longest real files take a few thousand.
const MAX_STEPS: usize = 200_000;
/// These can declare dependencies out of sight.
const RUNS_OTHER_CODE: &[&str] =
    &["eval", "instance_eval", "instance_exec", "from_file", "send", "public_send", "__send__"];

/// Why evaluation left the code that it was in.
enum Exit {
    /// A Ruby exception, which a `rescue` may catch.
    Raised,
    Failed(Error),
}

type Flow<T = Value> = Result<T, Exit>;

pub struct Evaluator<'a, 'b> {
    declarations: &'b mut Declarations<'a>,
    read_file: ReadFile<'b>,
    variables: HashMap<&'a str, Value>,
    depth: usize,
    steps: usize,
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

impl<'a, 'b> Evaluator<'a, 'b> {
    pub fn new(declarations: &'b mut Declarations<'a>, read_file: ReadFile<'b>) -> Self {
        Self { declarations, read_file, variables: HashMap::new(), depth: 0, steps: 0 }
    }

    pub fn run(mut self, program: Node) -> Result<()> {
        for statement in children(program) {
            let outcome = match self.evaluate(statement) {
                Err(Exit::Raised) => self.skip(statement),
                outcome => outcome,
            };
            if let Err(Exit::Failed(error)) = outcome {
                return Err(error);
            }
        }
        Ok(())
    }

    fn source(&self, node: Node) -> &'a str {
        self.declarations.source.get(node.byte_range()).unwrap_or_default()
    }

    fn step(&mut self) -> Flow<()> {
        self.steps += 1;
        if self.steps <= MAX_STEPS && self.depth <= MAX_DEPTH {
            return Ok(());
        }
        let detail = format!("{} is nested too deeply, or loops too long, to be read.", self.declarations.file);
        Err(Exit::Failed(Error::new(Code::TooLarge, detail).remedy("Add a metadata.json, which is read in its place.")))
    }

    fn evaluate(&mut self, node: Node) -> Flow {
        self.step()?;
        self.depth += 1;
        let value = self.evaluate_by_kind(node);
        self.depth -= 1;
        value
    }

    /// A part of `node`, or `nil` if it has none.
    fn field(&mut self, node: Node, field: &str) -> Flow {
        node.child_by_field_name(field).map_or(Ok(Value::Nil), |part| self.evaluate(part))
    }

    fn each_of(&mut self, nodes: Vec<Node>) -> Flow<Vec<Value>> {
        nodes.into_iter().map(|node| self.evaluate(node)).collect()
    }

    fn evaluate_by_kind(&mut self, node: Node) -> Flow {
        let source = self.source(node);
        match node.kind() {
            "then"
            | "else"
            | "block_body"
            | "body_statement"
            | "parenthesized_statements"
            | "interpolation"
            | "begin" => self.sequence(node),
            "rescue_modifier" => match self.field(node, "body") {
                Err(Exit::Raised) => self.field(node, "handler"),
                outcome => outcome,
            },
            "if" | "elsif" | "conditional" => self.branch(node, "consequence", "alternative"),
            "unless" => self.branch(node, "alternative", "consequence"),
            "if_modifier" => self.branch(node, "body", "alternative"),
            "unless_modifier" => self.branch(node, "alternative", "body"),
            "assignment" => self.assignment(node),
            "binary" | "unary" => self.operation(node),
            "call" => self.call(node),
            "element_reference" => {
                let parts = self.each_of(children(node))?;
                Ok(parts.split_first().and_then(|(object, index)| object.call("[]", index)).unwrap_or(Value::Unknown))
            }
            "string" | "bare_string" | "bare_symbol" => {
                let parts = self.each_of(children(node))?;
                Ok(parts
                    .iter()
                    .map(Value::as_text)
                    .collect::<Option<String>>()
                    .map_or(Value::Unknown, |it| Value::text(&it)))
            }
            "array" | "string_array" | "symbol_array" | "hash" | "pair" => {
                self.each_of(children(node)).map(Value::list)
            }
            "string_content" | "hash_key_symbol" => Ok(Value::text(source)),
            "simple_symbol" => Ok(Value::text(&source[1..])),
            "integer" | "float" => Ok(Value::Number(source.into())),
            "true" | "false" => Ok(Value::Bool(source == "true")),
            "nil" => Ok(Value::Nil),
            _ if source == "__FILE__" => Ok(Value::text(&absolute(self.declarations.file, COOKBOOK))),
            _ if source == "__dir__" => Ok(Value::text(COOKBOOK)),
            "identifier" => Ok(self.variables.get(source).cloned().unwrap_or(Value::Unknown)),
            "constant" | "scope_resolution" => {
                Ok(self.variables.get(source).cloned().unwrap_or_else(|| Value::constant(source)))
            }
            _ => self.skip(node),
        }
    }

    fn sequence(&mut self, node: Node) -> Flow {
        let (rescues, statements): (Vec<_>, _) = children(node).into_iter().partition(|child| child.kind() == "rescue");
        match (self.each_of(statements), rescues.first()) {
            (Err(Exit::Raised), Some(&rescue)) => self.field(rescue, "body"),
            (outcome, _) => Ok(outcome?.pop().unwrap_or(Value::Nil)),
        }
    }

    fn branch(&mut self, node: Node, if_true: &str, if_false: &str) -> Flow {
        match self.field(node, "condition")?.truth() {
            Some(holds) => self.field(node, if holds { if_true } else { if_false }),
            None => self.skip(node),
        }
    }

    fn assignment(&mut self, node: Node) -> Flow {
        let Some(left) =
            node.child_by_field_name("left").filter(|left| matches!(left.kind(), "identifier" | "constant"))
        else {
            return self.skip(node);
        };
        let value = self.field(node, "right")?;
        self.variables.insert(self.source(left), value.clone());
        Ok(value)
    }

    fn operation(&mut self, node: Node) -> Flow {
        let operator = node.child_by_field_name("operator").map_or("", |operator| self.source(operator));
        let first = self.field(node, if node.kind() == "unary" { "operand" } else { "left" })?;
        let value = match (operator, first.truth()) {
            ("!" | "not", Some(holds)) => Some(Value::Bool(!holds)),
            ("defined?", Some(_)) => Some(Value::Bool(true)),
            ("&&" | "and", Some(false)) | ("||" | "or", Some(true)) => Some(first),
            ("&&" | "and" | "||" | "or", Some(_)) => Some(self.field(node, "right")?),
            (_, Some(_)) => first.call(operator, &[self.field(node, "right")?]),
            (_, None) => None,
        };
        value.map_or_else(|| self.skip(node), Ok)
    }

    /// The method's name, and its receiver unless that is the metadata object itself.
    fn target<'t>(&self, call: Node<'t>) -> (&'a str, Option<Node<'t>>) {
        let method = call.child_by_field_name("method").map_or("", |method| self.source(method));
        (method, call.child_by_field_name("receiver").filter(|receiver| receiver.kind() != "self"))
    }

    fn call(&mut self, node: Node) -> Flow {
        let arguments = node.child_by_field_name("arguments").map(children).unwrap_or_default();
        let (method, receiver) = self.target(node);
        let Some(receiver) = receiver else {
            return match Call::named(method).filter(|_| !arguments.is_empty()) {
                Some(call) => {
                    let arguments = self.each_of(arguments)?;
                    self.declarations.record(call, &arguments, node);
                    Ok(Value::Unknown)
                }
                // Cookbooks ask this to spare an old Chef the calls that a current one has.
                None if method == "respond_to?" => Ok(Value::Bool(true)),
                None => self.skip(node),
            };
        };

        let (receiver, arguments) = (self.evaluate(receiver)?, self.each_of(arguments)?);
        let value = match (&receiver, method, &arguments[..], node.child_by_field_name("block")) {
            (Value::List(items), "each" | "each_pair", [], Some(block)) => {
                items.iter().try_for_each(|item| self.run_block(block, item))?;
                Some(receiver.clone())
            }
            (Value::Constant(class), "read" | "exist?", [Value::Text(path)], None)
                if matches!(&**class, "File" | "IO") =>
            {
                self.file(method, path)?
            }
            (_, _, _, None) => receiver.call(method, &arguments),
            _ => None,
        };
        value.map_or_else(|| self.skip(node), Ok)
    }

    fn run_block(&mut self, block: Node, item: &Value) -> Flow<()> {
        let parameters = block.child_by_field_name("parameters").map(children).unwrap_or_default();
        let mut shadowed = Vec::new();
        for (index, parameter) in parameters.iter().enumerate() {
            let value = match item {
                Value::List(parts) if parameters.len() > 1 => parts.get(index).unwrap_or(&Value::Nil),
                _ if index == 0 => item,
                _ => &Value::Nil,
            };
            let name = self.source(*parameter);
            shadowed.push((name, self.variables.insert(name, value.clone()).unwrap_or(Value::Unknown)));
        }
        self.step()?;
        self.field(block, "body")?;
        self.variables.extend(shadowed);
        Ok(())
    }

    /// Only files of the cookbook count, because only they are in the digest.
    fn file(&mut self, method: &str, path: &str) -> Flow<Option<Value>> {
        let path = absolute(path, COOKBOOK);
        let Some(path) = path.strip_prefix(COOKBOOK).and_then(|rest| rest.strip_prefix('/')) else { return Ok(None) };
        // Reading costs more than a syntax node does, and a loop must not make much of it.
        self.steps += 1000;
        match ((self.read_file)(path).map_err(Exit::Failed)?, method) {
            (text, "exist?") => Ok(Some(Value::Bool(text.is_some()))),
            (Some(text), _) => Ok(Some(Value::text(&text))),
            (None, _) => Err(Exit::Raised),
        }
    }

    /// Gives up on `node`: whatever it could declare is refused, and whatever variable it could change is forgotten.
    fn skip(&mut self, node: Node) -> Flow {
        let mut ahead = vec![node];
        while let Some(inner) = ahead.pop() {
            self.step()?;
            ahead.extend(children(inner).into_iter().rev());
            let changed = match inner.kind() {
                "call" => {
                    let (method, receiver) = self.target(inner);
                    let declares = receiver.is_none() && inner.child_by_field_name("arguments").is_some();
                    match Call::named(method).filter(|_| declares) {
                        Some(call) => self.declarations.refuse(call, inner),
                        None if RUNS_OTHER_CODE.contains(&method) => self.declarations.refuse(Call::Depends, inner),
                        None => {}
                    }
                    receiver
                }
                "next" | "break" | "return" | "alias" => {
                    self.declarations.refuse(Call::Depends, inner);
                    None
                }
                "simple_symbol" if self.source(inner) == ":depends" => {
                    self.declarations.refuse(Call::Depends, inner);
                    None
                }
                "assignment" | "operator_assignment" | "binary" => inner.child_by_field_name("left"),
                "element_reference" => inner.child_by_field_name("object"),
                _ => None,
            };
            for name in changed.into_iter().flat_map(|target| std::iter::once(target).chain(children(target))) {
                self.variables.remove(self.source(name));
            }
        }
        Ok(Value::Unknown)
    }
}
