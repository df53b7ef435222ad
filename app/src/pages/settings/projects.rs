//! The projects, and the form for a new one.

use leptos::{prelude::*, server_fn::ServerFn};
use pinion_model::{
    access::{Right, Scope},
    version::Project,
};

use super::{Tab, settings_page};
use crate::{actions::CreateProject, pages::Page, parts::*, paths::ProjectPaths, visitor::Visitor};

pub async fn page(visitor: Visitor) -> Page {
    let projects = visitor.engine.projects(&visitor.actor).await?;
    let row = |it: Project| {
        view! {
            <tr>
                <th scope="row">{link(ProjectPaths(it.name.clone()).overview(), &it.name)}</th>
                <td>{when(it.created_at)}</td>
            </tr>
        }
    };
    let body = || {
        view! {
            <div class="split">
                {table(&["Project", "Created"], projects.into_iter().map(row), "You have no role in any project.")}
                {visitor
                    .actor
                    .rights()
                    .allow(Right::Administer, &Scope::SERVER)
                    .then(|| {
                        view! {
                            <form class="card padded stack" method="post" action=CreateProject::url()>
                                <h2>"New project"</h2>
                                <small>"A project has its own artifacts, environments and audit log."</small>
                                {name_field("Name", visitor.typed())}
                                <button class="primary">"Create project"</button>
                            </form>
                        }
                    })}
            </div>
        }
    };
    settings_page(&visitor, Tab::Projects, body).await
}
