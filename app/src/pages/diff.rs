//! The difference between two versions. Other pages load its `.diff` part when a line is opened.

use axum::extract::Path;
use axum_extra::extract::Query;
use leptos::prelude::*;
use pinion_model::{
    Name,
    diff::{Contents, Diff, DiffLine, DiffRequest, FileDiff, Hunk, Sign},
    version::Resolved,
    words::count,
};

use super::Page;
use crate::{
    parts::*,
    paths,
    shell::{Section, viewing},
    visitor::Visitor,
};

/// What is past these is a link, so that no diff makes a page slow.
const LINES_OF_PAGE: usize = 2000;
const LINES_OF_ONE_AMONG_MANY: usize = 400;
const LINES_OF_ONE_ALONE: usize = 50_000;
const FILES_OF_PAGE: usize = 1000;
const CHARACTERS_OF_LINE: usize = 4000;

pub async fn page(visitor: Visitor, Path(project): Path<Name>, Query(request): Query<DiffRequest>) -> Page {
    let diff = visitor.engine.diff(&visitor.actor, &project, &request).await?;
    let side = |side: &Option<Resolved>| match side {
        Some(Resolved { project: other, artifact, push }) if *other != project => link(
            paths::ProjectPaths(other.clone()).version(artifact, push.digest),
            format!("{other}/{artifact}@{}", push.digest.short()),
        ),
        Some(Resolved { artifact, push, .. }) => {
            view! { <div>{artifact_link(artifact)} " " {pushed_digest(artifact, push)} {byline(push)}</div> }.into_any()
        }
        None => view! { <span class="muted">"nothing"</span> }.into_any(),
    };
    let body = || {
        let url = &viewing().url;
        let swapped = [("from", &request.to), ("to", &request.from)]
            .into_iter()
            .filter_map(|(key, it)| Some((key, it.as_ref()?)));
        view! {
            <div class="heading">
                <h1>"Diff"</h1>
                {side(&diff.from)}
                <span class="arrow" role="img" aria-label="against">
                    "→"
                </span>
                {side(&diff.to)}
                <div class="tools">
                    {request
                        .path
                        .is_some()
                        .then(|| {
                            view! {
                                <a class="button" href=paths::with_parameter(url, "path", None)>
                                    "All files"
                                </a>
                            }
                        })}
                    <a class="button" href=paths::with_query(url.split('?').next().unwrap_or_default(), swapped)>
                        "Swap sides"
                    </a>
                </div>
            </div>
            <div class="card clipped">{diff_view(&diff, request.path.is_some())}</div>
        }
    };
    visitor.page(Some(&project), Section::Artifacts, "Diff", body).await
}

fn diff_view(diff: &Diff, is_alone: bool) -> AnyView {
    let (remote, mut room) = (diff.remote.as_deref(), LINES_OF_PAGE);
    let files = diff.files.iter().take(FILES_OF_PAGE).map(|it| {
        let allowed = if is_alone { LINES_OF_ONE_ALONE } else { room.min(LINES_OF_ONE_AMONG_MANY) };
        room -= it.hunks.iter().map(|hunk| hunk.lines.len()).sum::<usize>().min(allowed).min(room);
        file(it, allowed, is_alone)
    });
    let more = diff.files.len().saturating_sub(FILES_OF_PAGE);
    view! {
        <div class="diff" tabindex="0">
            <div class="story">
                <small>{if diff.files.is_empty() { "No file differs.".into() } else { diff.summary() }}</small>
                {commit_list(&diff.commits, remote)}
                {(!diff.commits_lost.is_empty())
                    .then(|| (badge(Tone::Bad, "Only in the old version"), commit_list(&diff.commits_lost, remote)))}
            </div>
            {files.collect_view()}
            {(more > 0)
                .then(|| {
                    view! { <p class="more">{format!("`pinion diff` also prints {}.", count(more, "more file"))}</p> }
                })}
        </div>
    }
    .into_any()
}

fn file(file: &FileDiff, mut allowed: usize, is_alone: bool) -> AnyView {
    // Every line would show as changed, and none would look it.
    let hunks = if file.contents == Contents::LineEndsOnly { &[] } else { &file.hunks[..] };
    let hidden = hunks.iter().map(|hunk| hunk.lines.len()).sum::<usize>().saturating_sub(allowed);
    let mut rows = String::new();
    for hunk in hunks {
        write_hunk(&mut rows, hunk, allowed);
        allowed = allowed.saturating_sub(hunk.lines.len());
    }
    let alone = || paths::with_parameter(&viewing().url, "path", Some(file.path()));
    let more = match (hidden, is_alone) {
        (0, false) if file.contents == Contents::TooLarge => Some(link(alone(), "Compare this file by itself")),
        (0, _) => None,
        (_, false) => Some(link(alone(), format!("Show {}", count(hidden, "more line")))),
        (_, true) => Some(format!("`pinion diff` also prints {}.", count(hidden, "more line")).into_any()),
    };
    view! {
        <header>
            <code>{file.path().to_owned()}</code>
            {file.notes.iter().map(|note| badge(Tone::Plain, note)).collect_view()}
            {(file.contents == Contents::Text)
                .then(|| view! { <small>{format!("+{} −{}", file.added, file.removed)}</small> })}
        </header>
        <div class="rows" inner_html=rows></div>
        {more.map(|more| view! { <p class="more">{more}</p> })}
    }
    .into_any()
}

/// Rows are written out one by one, because a view of tens of thousands would be large.
fn write_hunk(html: &mut String, hunk: &Hunk, allowed: usize) {
    let (mut old, mut new) = (hunk.from_offset, hunk.to_offset);
    for (place, line) in hunk.lines.iter().take(allowed).enumerate() {
        let number = |count: &mut usize, unless: Sign| {
            (line.sign != unless).then(|| {
                *count += 1;
                *count
            })
        };
        let class = match line.sign {
            Sign::Kept => "kept",
            Sign::Removed => "removed",
            Sign::Added => "added",
        };
        let class = if place == 0 { format!("{class} first") } else { class.into() };
        let numbers = (number(&mut old, Sign::Added), number(&mut new, Sign::Removed));
        *html += &view! {
            <div class=class data-old=numbers.0 data-new=numbers.1>
                <b>{line.sign.as_str()}</b>
                <span>{marked(line)}</span>
            </div>
        }
        .to_html();
    }
}

fn marked(line: &DiffLine) -> Vec<AnyView> {
    let text = line.text.trim_end_matches('\n');
    let shown = text.floor_char_boundary(CHARACTERS_OF_LINE);
    // A changed line that differs only in its CR must show why.
    let piece = |start: usize, end: usize| {
        text[start.min(shown)..end.min(shown)].replace('\r', if line.sign == Sign::Kept { "" } else { "␍" })
    };
    let (mut pieces, mut done) = (Vec::new(), 0);
    for &[start, end] in line.marks.iter().filter(|[start, _]| *start < shown) {
        pieces.extend((start > done).then(|| piece(done, start).into_any()));
        pieces.push(view! { <mark>{piece(start, end)}</mark> }.into_any());
        done = end;
    }
    pieces.extend((shown > done).then(|| piece(done, shown).into_any()));
    pieces.extend((shown < text.len()).then(|| badge(Tone::Plain, "the line goes on")));
    pieces.extend((!line.text.ends_with('\n') && line.sign != Sign::Kept).then(|| badge(Tone::Plain, "no line end")));
    pieces
}
