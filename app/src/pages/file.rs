//! One file of a version, with its source highlighted.

use std::sync::LazyLock;

use axum::extract::Path;
use futures_util::TryStreamExt;
use leptos::prelude::*;
use pinion_model::{Error, Name, reference::Reference, version::FileType, words::size};
use syntect::{
    html::{ClassStyle, ClassedHTMLGenerator},
    parsing::SyntaxSet,
    util::LinesWithEndings,
};

use super::Page;
use crate::{parts::*, shell::Section, visitor::Visitor};

const MAX_SHOWN_BYTES: u64 = 4 << 20;
/// Highlighting takes about a second for each megabyte, and far longer on a very long line.
const MAX_HIGHLIGHTED_BYTES: usize = 200_000;
const MAX_HIGHLIGHTED_LINE: usize = 2000;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

pub async fn page(
    visitor: Visitor,
    Path((project, artifact, version, path)): Path<(Name, Name, String, String)>,
) -> Page {
    let (engine, actor) = (&visitor.engine, &visitor.actor);
    let push = engine.resolve(actor, &project, &Reference::of(&artifact, &version)?).await?.push;
    let (file, download) =
        engine.download_file(actor, &project, &Reference::exact(artifact.clone(), push.digest), &path).await?;
    let content = match file.size {
        ..=MAX_SHOWN_BYTES => Some(download.content.map_ok(Vec::from).try_concat().await?),
        _ => None,
    };
    let text = content.and_then(|bytes| String::from_utf8(bytes).ok()).filter(|text| !text.contains('\0'));
    let (name, source) = (path.clone(), text.clone());
    let html = tokio::task::spawn_blocking(move || highlight(&name, &source?)).await.map_err(Error::internal)?;

    let body = || {
        let shown = match text {
            Some(target) if file.file_type == FileType::Link => nothing_to_show(format!("This is a link to {target}")),
            Some(text) if text.is_empty() => nothing_to_show("This file is empty."),
            Some(text) => source_view(text, html),
            None => nothing_to_show("This file is binary, or too large to show. The version's page has a download."),
        };
        view! {
            <div class="heading">
                <h1>{path.clone()}</h1>
                {(file.file_type == FileType::Executable).then(|| badge(Tone::Plain, "executable"))}
                <span class="muted">
                    {size(file.size)} " in " {artifact_link(&artifact)} " " {pushed_digest(&artifact, &push)}
                </span>
            </div>
            <div class="card clipped">{shown}</div>
        }
    };
    visitor.page(Some(&project), Section::Artifacts, &path, body).await
}

/// For a small text, which is quick enough to highlight in place.
pub fn highlighted(path: &str, text: String) -> AnyView {
    let html = highlight(path, &text);
    source_view(text, html)
}

fn source_view(text: String, html: Option<String>) -> AnyView {
    let numbers: String = (1..=text.lines().count()).map(|number| format!("{number}\n")).collect();
    let source = match html {
        Some(html) => view! { <code inner_html=html></code> }.into_any(),
        None => code(text),
    };
    view! {
        <div class="source-file">
            <pre aria-hidden="true">{numbers}</pre>
            <pre tabindex="0">{source}</pre>
        </div>
    }
    .into_any()
}

/// HTML in which syntect has escaped the text. A template is highlighted as the file that it makes.
fn highlight(path: &str, text: &str) -> Option<String> {
    if text.len() > MAX_HIGHLIGHTED_BYTES || text.lines().any(|line| line.len() > MAX_HIGHLIGHTED_LINE) {
        return None;
    }
    let name = path.rsplit('/').next()?.trim_end_matches(".erb");
    let by_name = [name, name.rsplit('.').next()?].into_iter().find_map(|it| SYNTAXES.find_syntax_by_extension(it));
    let syntax = by_name.or_else(|| SYNTAXES.find_syntax_by_first_line(text.lines().next()?))?;
    let mut html =
        ClassedHTMLGenerator::new_with_class_style(syntax, &SYNTAXES, ClassStyle::SpacedPrefixed { prefix: "s-" });
    LinesWithEndings::from(text).try_for_each(|line| html.parse_html_for_line_which_includes_newline(line)).ok()?;
    Some(html.finalize())
}
