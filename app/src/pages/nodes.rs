//! The machines that sync an environment.

use axum::extract::Path;
use axum_extra::extract::Query;
use leptos::{prelude::*, server_fn::ServerFn};
use pinion_model::{
    Name,
    access::Right,
    delivery::{Node, NodeCounts, NodeFilter, NodeStatus, Nodes},
    page::Paging,
    words::{count, list},
};

use super::{
    Page,
    environment::{Tab, heading},
};
use crate::{
    actions::RemoveNode,
    parts::*,
    paths,
    shell::{Section, viewing},
    visitor::Visitor,
};

/// Nothing if no machine has reported.
pub fn nodes_badge(environment: &Name, counts: NodeCounts) -> Option<AnyView> {
    let class = if counts.current == counts.total() { "badge good" } else { "badge warn" };
    counts.in_words().map(|words| {
        view! {
            <a class=class href=viewing().paths.nodes(environment)>
                {words}
            </a>
        }
        .into_any()
    })
}

pub async fn page(
    visitor: Visitor,
    Path((project, name)): Path<(Name, Name)>,
    Query(filter): Query<NodeFilter>,
    Query(paging): Query<Paging>,
) -> Page {
    let environment = visitor.engine.environment(&visitor.actor, &project, &name.clone().into()).await?;
    let Nodes { mut counts, items, next } =
        visitor.engine.nodes(&visitor.actor, &project, &name, &filter, &paging).await?;
    let body = || {
        let all = viewing().paths.nodes(&name);
        let each = NodeStatus::ALL.iter().map(|it| {
            (format!("{} {it}", counts.of(*it)), paths::with_query(&all, [("status", it)]), filter.status == Some(*it))
        });
        let choices: Vec<_> = [("All".into(), all.clone(), filter.status.is_none())].into_iter().chain(each).collect();
        let empty = if counts.total() == 0 {
            "No machine has reported yet. Each does when it runs pinion sync: see Delivery."
        } else {
            "No node is like that."
        };
        view! {
            {heading(&environment.summary, Tab::Nodes)}
            <div id="nodes" class="stack" data-live>
                {counts
                    .in_words()
                    .map(|words| {
                        view! {
                            <div class="heading">
                                <h2>{words}</h2>
                                {tabs("Status", choices)}
                            </div>
                        }
                    })}
                {table(&["Node", "Status", "Holds", "Last report", ""], items.iter().map(|it| row(&name, it)), empty)}
                {pager(next)}
            </div>
            {follow_changes(true)}
        }
    };
    visitor.page(Some(&project), Section::Environments, &format!("Nodes of {name}"), body).await
}

fn row(environment: &Name, Node { name, status, reporter, reported_at, report }: &Node) -> AnyView {
    let viewing = viewing();
    let tone = match status {
        NodeStatus::Current => Tone::Good,
        NodeStatus::Behind => Tone::Warn,
        NodeStatus::Edited => Tone::Bad,
        NodeStatus::Silent => Tone::Plain,
    };
    let holds = report.revision.map_or("Nothing yet".into_any(), |it| {
        link(viewing.paths.environment_at(environment, it), format!("Revision {it}"))
    });
    let fields = vec![hidden("project", &viewing.paths.0), hidden("environment", environment), hidden("name", name)];
    view! {
        <tr>
            <th scope="row">{name.to_string()}</th>
            <td class="wide">
                {badge(tone, status)} {(!report.edited.is_empty()).then(|| note(list(&report.edited)))}
            </td>
            <td>{holds} {report.artifacts.as_ref().map(|it| note(format!("only {}", count(it.len(), "artifact"))))}</td>
            <td>{when(*reported_at)} {note(format!("by {reporter}"))}</td>
            <td class="actions">
                {viewing
                    .may(Right::Release, environment)
                    .then(|| action_button(RemoveNode::url(), fields, "Forget", format!("Forget {name}")))}
            </td>
        </tr>
    }
    .into_any()
}
