//! The kinds of artifact, and the form for an admin to add one.

use axum::extract::Path;
use leptos::{prelude::*, server_fn::ServerFn};
use pinion_model::{
    Name,
    access::{Right, Scope},
    kind::KindFile,
};

use super::{Tab, settings_page};
use crate::{
    actions::{AddKind, RemoveKind},
    pages::Page,
    parts::*,
    paths,
    visitor::Visitor,
};

fn is_admin(visitor: &Visitor) -> bool {
    visitor.actor.rights().allow(Right::Administer, &Scope::SERVER)
}

fn form(title: String, text: String, button: &'static str) -> AnyView {
    view! {
        <form class="card padded stack" method="post" action=AddKind::url()>
            <h2>{title}</h2>
            <label class="field">
                <span>"The kind's file, in YAML"</span>
                {text_area("text", text, 22)}
                <small>
                    "Try it first with " {code("pinion kind test FILE DIR")}
                    ". Stored versions keep what was read of them."
                </small>
            </label>
            <div>
                <button class="primary">{button}</button>
            </div>
        </form>
    }
    .into_any()
}

pub async fn list_page(visitor: Visitor) -> Page {
    let kinds = visitor.engine.kinds(&visitor.actor).await?;
    let row = |it: &KindFile| {
        let remove = || {
            action_button(RemoveKind::url(), vec![hidden("name", &it.name)], "Remove", format!("Remove {}", it.name))
        };
        view! {
            <tr>
                <th scope="row">
                    {link(paths::kind(&it.name), &it.name)} " " {it.built_in.then(|| badge(Tone::Plain, "built in"))}
                </th>
                <td class="wide">{it.description.clone()}</td>
                <td class="actions">{(is_admin(&visitor) && !it.built_in).then(remove)}</td>
            </tr>
        }
    };
    let body = || {
        view! {
            <div class="split">
                {table(&["Kind", "What it is", ""], kinds.iter().map(row), "")}
                {is_admin(&visitor).then(|| form("New kind".into(), visitor.typed().unwrap_or_default(), "Add kind"))}
            </div>
        }
    };
    settings_page(&visitor, Tab::Kinds, body).await
}

pub async fn page(visitor: Visitor, Path(name): Path<Name>) -> Page {
    let KindFile { name, built_in, text, .. } = visitor.engine.kind(&visitor.actor, &name).await?;
    let body = || match is_admin(&visitor) && !built_in {
        true => form(name.to_string(), visitor.typed().unwrap_or(text), "Save"),
        false => view! {
            <h2>{name.to_string()}</h2>
            <div class="card clipped">{crate::pages::file::highlighted("kind.yaml", text)}</div>
        }
        .into_any(),
    };
    settings_page(&visitor, Tab::Kinds, body).await
}
