//! Badges, tables, lists and the other small building blocks of a page.

use leptos::prelude::*;
use pinion_model::Name;

use crate::{islands::LivePage, paths, shell::viewing};

#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Info,
    Good,
    Warn,
    Bad,
}

/// The words carry the meaning. The colour only helps to find them.
pub fn badge(tone: Tone, words: impl ToString) -> AnyView {
    let class = match tone {
        Tone::Plain => "badge",
        Tone::Info => "badge info",
        Tone::Good => "badge good",
        Tone::Warn => "badge warn",
        Tone::Bad => "badge bad",
    };
    view! { <span class=class>{words.to_string()}</span> }.into_any()
}

pub fn link(href: String, text: impl ToString) -> AnyView {
    view! { <a href=href>{text.to_string()}</a> }.into_any()
}

pub fn artifact_link(artifact: &Name) -> AnyView {
    view! {
        <a class="name" href=viewing().paths.artifact(artifact)>
            {artifact.to_string()}
        </a>
    }
    .into_any()
}

pub fn with_commas(items: impl IntoIterator<Item = AnyView>) -> AnyView {
    let items: Vec<_> =
        items.into_iter().enumerate().map(|(index, item)| ((index > 0).then_some(", "), item)).collect();
    if items.is_empty() { "nothing".into_any() } else { items.into_any() }
}

/// A table in a card. With no rows it says `empty` instead. A heading that is empty belongs to a column of buttons.
pub fn table(
    headings: &[&'static str],
    rows: impl IntoIterator<Item = impl IntoView + 'static>,
    empty: &'static str,
) -> AnyView {
    let rows: Vec<AnyView> = rows.into_iter().map(IntoAny::into_any).collect();
    if rows.is_empty() {
        return view! { <p class="card empty">{empty}</p> }.into_any();
    }
    let headings = headings.iter().map(|heading| match *heading {
        "" => view! {
            <th scope="col">
                <span class="unseen">"Actions"</span>
            </th>
        }
        .into_any(),
        heading => view! { <th scope="col">{heading}</th> }.into_any(),
    });
    view! {
        <div class="card list">
            <table>
                <thead>
                    <tr>{headings.collect_view()}</tr>
                </thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
    }
    .into_any()
}

/// Names and values. A fact with no value is left out.
pub fn facts<const N: usize>(facts: [(&'static str, Option<AnyView>); N]) -> AnyView {
    let facts = facts.into_iter().filter_map(|(name, value)| {
        Some(view! {
            <dt>{name}</dt>
            <dd>{value?}</dd>
        })
    });
    view! { <dl class="facts">{facts.collect_view()}</dl> }.into_any()
}

pub fn code(text: impl ToString) -> AnyView {
    view! { <code>{text.to_string()}</code> }.into_any()
}

pub fn tabs(label: &'static str, tabs: impl IntoIterator<Item = (impl ToString, String, bool)>) -> AnyView {
    let tab = |(text, href, is_current): (_, _, bool)| {
        view! {
            <a class="button" href=href aria-current=is_current.then_some("page")>
                {ToString::to_string(&text)}
            </a>
        }
    };
    view! {
        <nav class="tabs" aria-label=label>
            {tabs.into_iter().map(tab).collect_view()}
        </nav>
    }
    .into_any()
}

/// A button that opens a list of links, unless there are none.
pub fn menu(label: impl ToString, links: Vec<AnyView>) -> Option<AnyView> {
    (!links.is_empty()).then(|| {
        view! {
            <details class="menu end" name="menu">
                <summary class="button">{label.to_string()}</summary>
                <div>{links}</div>
            </details>
        }
        .into_any()
    })
}

pub fn pager(next: Option<String>) -> AnyView {
    let url = &viewing().url;
    let first = Some(paths::with_parameter(url, "cursor", None)).filter(|_| url.contains("cursor="));
    view! {
        <div class="pager">
            {first
                .map(|href| {
                    view! {
                        <a class="button" href=href>
                            "First page"
                        </a>
                    }
                })}
            {next
                .map(|next| {
                    view! {
                        <a class="button" rel="next" href=paths::with_parameter(url, "cursor", Some(&next))>
                            "Next page"
                        </a>
                    }
                })}
        </div>
    }
    .into_any()
}

/// Follows the project's changes. With `reloads` the page's `data-live` parts are fetched again at each.
pub fn follow_changes(reloads: bool) -> AnyView {
    let viewing = viewing();
    view! { <LivePage events=viewing.paths.events() after=viewing.recent_event.to_string() reloads /> }.into_any()
}

/// Says why a card is empty.
pub fn nothing_to_show(why: impl ToString) -> AnyView {
    view! { <p class="empty">{why.to_string()}</p> }.into_any()
}
