//! HCL as JSON. A block lies below its type and labels, and an expression that is no literal stays as `${…}`.

use pinion_model::{Error, Result};
use serde_json::{Map, Value};
use tree_sitter::Node;

use super::syntax_tree;
use crate::limits::{self, MAX_NESTING};

pub fn read(text: &str) -> Result<Value> {
    let tree = syntax_tree(tree_sitter_hcl::LANGUAGE, text)?;
    match super::first_fault(&tree) {
        Some(node) => {
            Err(Error::invalid(format!("Line {} is not HCL.", node.start_position().row + 1))
                .remedy("Correct it there."))
        }
        None => Source(text).body(tree.root_node(), 0).map(Value::Object),
    }
}

fn children<'t>(node: Node<'t>, kinds: &[&str]) -> Vec<Node<'t>> {
    node.named_children(&mut node.walk()).filter(|child| kinds.contains(&child.kind())).collect()
}

struct Source<'a>(&'a str);

impl Source<'_> {
    /// Of an identifier or a quoted string.
    fn word(&self, node: Node) -> String {
        let text = &self.0[node.byte_range()];
        serde_json::from_str(text).unwrap_or_else(|_| text.trim_matches('"').into())
    }

    /// Of a file or a block. Blocks with the same type and labels become a list.
    fn body(&self, holder: Node, depth: usize) -> Result<Map<String, Value>> {
        let mut object = Map::new();
        for item in children(holder, &["body"]).into_iter().flat_map(|body| children(body, &["attribute", "block"])) {
            let mut names: Vec<_> =
                children(item, &["identifier", "string_lit"]).into_iter().map(|it| self.word(it)).collect();
            let depth = depth + names.len();
            limits::check(depth, MAX_NESTING, "levels of nesting")?;
            let value = match children(item, &["expression"]).pop() {
                Some(expression) => self.value(expression, depth)?,
                None => self.body(item, depth)?.into(),
            };
            let last = names.pop().unwrap_or_default();
            let parent = names
                .into_iter()
                .try_fold(&mut object, |parent, name| parent.entry(name).or_insert(Map::new().into()).as_object_mut());
            match parent.map(|parent| parent.entry(last).or_insert(Value::Null)) {
                Some(place @ Value::Null) => *place = value,
                Some(Value::Array(earlier)) => earlier.push(value),
                Some(earlier) => *earlier = vec![earlier.take(), value].into(),
                None => {}
            }
        }
        Ok(object)
    }

    fn value(&self, expression: Node, depth: usize) -> Result<Value> {
        limits::check(depth, MAX_NESTING, "levels of nesting")?;
        let text = &self.0[expression.byte_range()];
        let whole = expression
            .named_child(0)
            .filter(|it| it.byte_range() == expression.byte_range())
            .and_then(|it| it.named_child(0));
        let parts = |node| {
            children(node, &["expression"]).into_iter().map(|it| self.value(it, depth + 1)).collect::<Result<Vec<_>>>()
        };
        Ok(match whole.map(|it| (it.kind(), it)) {
            Some(("string_lit" | "quoted_template", it)) => self.word(it).into(),
            Some(("numeric_lit" | "bool_lit" | "null_lit", _)) => serde_json::from_str(text).unwrap_or(text.into()),
            Some(("tuple", it)) => parts(it)?.into(),
            Some(("object", it)) => {
                let members =
                    children(it, &["object_elem"]).into_iter().map(|member| children(member, &["expression"]));
                let members = members.filter_map(|pair| Some((self.word(*pair.first()?), *pair.get(1)?)));
                members
                    .map(|(key, value)| Ok((key, self.value(value, depth + 1)?)))
                    .collect::<Result<Map<_, _>>>()?
                    .into()
            }
            _ => format!("${{{text}}}").into(),
        })
    }
}
