//! What waits for someone, and the lists of requests, exceptions and blocks.

use axum::extract::{Path, Query};
use leptos::prelude::*;
use pinion_model::{
    Name,
    check::Block,
    environment::{EnvironmentSummary, Revision},
    gate::{ExceptionFilter, ExceptionRecord, ExceptionReview, Schedule},
    page::{MAX_LIMIT, Paging},
    request::{Request, RequestFilter, Status},
    words::list,
};

use super::Page;
use crate::{
    parts::*,
    shell::{Section, viewing},
    visitor::Visitor,
};

async fn in_tabs(
    visitor: &Visitor,
    project: &Name,
    title: &'static str,
    body: impl FnOnce(&[EnvironmentSummary]) -> AnyView,
) -> Page {
    let environments = visitor.engine.environments(&visitor.actor, project).await?;
    let page = || {
        let paths = &viewing().paths;
        let pages = [
            ("Waiting", paths.approvals()),
            ("All requests", paths.requests()),
            ("All exceptions", paths.exceptions()),
            ("Blocked versions", paths.blocks()),
        ];
        view! {
            <div class="heading">
                <h1>"Approvals"</h1>
                {tabs("Approvals", pages.map(|(name, href)| (name, href, name == title)))}
            </div>
            <div id="lists" class="sections" data-live>
                {body(&environments)}
            </div>
            {follow_changes(true)}
        }
    };
    visitor.page(Some(project), Section::Approvals, title, page).await
}

fn requests(requests: &[Request], environments: &[EnvironmentSummary], empty: &'static str) -> AnyView {
    let row = |it: &Request| {
        let approved = (!it.approvals.is_empty())
            .then(|| note(format!("Approved by {}", list(it.approvals.iter().map(|it| &it.approver)))));
        let schedule = it.schedule.filter(|_| it.status == Status::Waiting).map(|schedule| match schedule {
            Schedule::At(time) => note(format!("Scheduled for {}", time.in_words())),
            Schedule::Ready => note("Applies once its gates are met"),
        });
        view! {
            <tr>
                <th scope="row">{it.id}</th>
                {deed(
                    viewing().paths.request(it.id),
                    &it.summary,
                    None,
                    it.reason.as_ref(),
                    ticket_of(environments, it.environments.first()),
                )}
                <td>{status_badge(it.status)}{approved}{schedule}</td>
                <td>{it.requester.to_string()}</td>
                <td>{when(it.created_at)}</td>
            </tr>
        }
    };
    table(&["Request ↓", "What", "Status", "Requester", "Made"], requests.iter().map(row), empty)
}

fn exceptions(exceptions: &[ExceptionRecord], environments: &[EnvironmentSummary], empty: &'static str) -> AnyView {
    let row = |it: &Revision, review: &Option<ExceptionReview>| {
        let href = viewing().paths.revision(&it.environment, it.revision);
        let review = review
            .as_ref()
            .map(|it| (format!("{}, ", it.reviewer), when(it.at), it.note.as_ref().map(note)).into_any());
        view! {
            <tr>
                <th scope="row">{it.event}</th>
                {deed(
                    href,
                    &it.summary,
                    it.exception,
                    it.reason.as_ref(),
                    ticket_of(environments, Some(&it.environment)),
                )}
                <td>{review.unwrap_or_else(|| badge(Tone::Warn, "not reviewed"))}</td>
                <td>{it.actor.to_string()}</td>
                <td>{when(it.at)}</td>
            </tr>
        }
    };
    table(
        &["Event ↓", "What", "Review", "Actor", "Made"],
        exceptions.iter().map(|it| row(&it.revision, &it.review)),
        empty,
    )
}

pub async fn inbox_page(visitor: Visitor, Path(project): Path<Name>) -> Page {
    let (engine, actor, all) = (&visitor.engine, &visitor.actor, Paging::first(MAX_LIMIT));
    let mine = engine.inbox(actor, &project).await?.requests;
    let mut others =
        engine.requests(actor, &project, &RequestFilter { status: Some(Status::Waiting) }, &all).await?.items;
    others.retain(|other| mine.iter().all(|it| it.id != other.id));
    let unreviewed = engine.exceptions(actor, &project, &ExceptionFilter::default(), &all).await?.items;
    let body = |environments: &[EnvironmentSummary]| {
        view! {
            <h2>"Waiting for your approval"</h2>
            {requests(&mine, environments, "Nothing waits for your approval.")}
            {(!others.is_empty())
                .then(|| {
                    view! {
                        <h2>"Waiting for others, or for their time"</h2>
                        {requests(&others, environments, "")}
                    }
                })}
            {(!unreviewed.is_empty())
                .then(|| {
                    view! {
                        <h2>"Went past gates, and not reviewed yet"</h2>
                        {exceptions(&unreviewed, environments, "")}
                    }
                })}
        }
        .into_any()
    };
    in_tabs(&visitor, &project, "Waiting", body).await
}

pub async fn requests_page(visitor: Visitor, Path(project): Path<Name>, Query(paging): Query<Paging>) -> Page {
    let page = visitor.engine.requests(&visitor.actor, &project, &RequestFilter::default(), &paging).await?;
    let empty = "There are no requests. A plan becomes one when it needs approval or is scheduled.";
    in_tabs(&visitor, &project, "All requests", |environments| {
        (requests(&page.items, environments, empty), pager(page.next)).into_any()
    })
    .await
}

pub async fn exceptions_page(visitor: Visitor, Path(project): Path<Name>, Query(paging): Query<Paging>) -> Page {
    let page = visitor.engine.exceptions(&visitor.actor, &project, &ExceptionFilter { all: true }, &paging).await?;
    let empty = "No change has gone past a gate.";
    in_tabs(&visitor, &project, "All exceptions", |environments| {
        (exceptions(&page.items, environments, empty), pager(page.next)).into_any()
    })
    .await
}

pub async fn blocks_page(visitor: Visitor, Path(project): Path<Name>) -> Page {
    let blocks = visitor.engine.blocks(&visitor.actor, &project).await?;
    let row = |it: &Block| {
        view! {
            <tr>
                <th scope="row">
                    {link(
                        viewing().paths.version(&it.artifact, it.digest),
                        format!("{} {}", it.artifact, it.digest.short()),
                    )}
                </th>
                <td class="wide">{it.reason.clone()}</td>
                <td>{it.actor.to_string()}</td>
                <td>{when(it.at)}</td>
            </tr>
        }
    };
    let empty = "No version is blocked. A manager blocks one on its page.";
    in_tabs(&visitor, &project, "Blocked versions", |_| {
        table(&["Version", "Reason", "Blocked by", "When ↓"], blocks.iter().map(row), empty)
    })
    .await
}
