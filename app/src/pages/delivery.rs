//! The lines to paste for getting an environment's pins to where they run.

use axum::extract::Path;
use leptos::prelude::*;
use pinion_model::{
    Name,
    delivery::{ENVIRONMENT_LABEL, terraform_system},
    kind::Protocol,
};

use super::{
    Page,
    environment::{Tab, heading},
};
use crate::{shell::Section, visitor::Visitor};

fn card(title: &'static str, about: &'static str, lines: String, is_unused: bool) -> AnyView {
    view! {
        <section class="card padded stack snippet">
            <div class="heading">
                <h2>{title}</h2>
                {is_unused.then(|| view! { <span class="muted">"Nothing of this kind is pinned here yet."</span> })}
                <div class="tools">
                    <button
                        type="button"
                        class="if-can-copy quiet"
                        data-copy=lines.clone()
                        aria-label=format!("Copy the lines for {title}")
                    >
                        "Copy"
                    </button>
                </div>
            </div>
            <p class="muted">{about}</p>
            <pre tabindex="0">{lines.clone()}</pre>
        </section>
    }
    .into_any()
}

pub async fn page(visitor: Visitor, Path((project, name)): Path<(Name, Name)>) -> Page {
    let environment = visitor.engine.environment(&visitor.actor, &project, &name.clone().into()).await?;
    let served = visitor.engine.served(&visitor.actor, &project, &name).await?;
    let first = |protocol| served.iter().find(|(it, _)| *it == protocol).map(|(_, artifact)| &**artifact);
    let (origin, id, system) = (&visitor.origin, &environment.summary.id, terraform_system(&name));
    let host = origin.split_once("://").map_or("", |(_, host)| host);
    let (module, chart) = (first(Protocol::Terraform).unwrap_or("NAME"), first(Protocol::Helm).unwrap_or("NAME"));
    let block = module.replace('.', "_");
    let mut cards = [
        ("A token", "An admin makes one that reads this environment and nothing else. The lines below use it.", None,
            format!("pinion -p {project} user add {name}-nodes --service --role viewer -e {name}\n\
                export PINION_URL={origin} PINION_PROJECT={project}\nexport PINION_TOKEN=$(pinion token create --service {name}-nodes)")),
        ("Machines", "Keeps a folder as pinned, and reports to Nodes. With --watch it follows each change.", None,
            format!("pinion sync {name} /srv/{name} --prune")),
        ("Terraform", "After a promotion, terraform init -upgrade gets the new content.", Some(Protocol::Terraform),
            format!("# In ~/.netrc: machine {host} login token password TOKEN\nmodule \"{block}\" {{\n  source = \"{origin}/terraform/{project}/{name}/{module}\"\n}}")),
        ("Terraform registry", "The same modules by a registry's address, which needs HTTPS and a host with a dot in it.", Some(Protocol::Terraform),
            format!("# In ~/.terraformrc: credentials \"{host}\" {{ token = \"TOKEN\" }}\nmodule \"{block}\" {{\n  source = \"{host}/{project}/{module}/{system}\"\n}}")),
        ("Helm", "After a promotion, helm repo update gets the new content.", Some(Protocol::Helm),
            format!("echo \"$PINION_TOKEN\" | helm repo add {name} {origin}/helm/{project}/{name} --username token --password-stdin\nhelm template {name}/{chart}")),
        ("Kubernetes", "Applies the pinned objects with their pinned images, and prunes only this environment's.", Some(Protocol::Kubernetes),
            format!("pinion render {name} | kubectl apply -f - --prune -l {ENVIRONMENT_LABEL}={id}")),
        ("Chef", "For client.rb. Register each node's key under Settings; knife takes the same URL.", Some(Protocol::Chef),
format!("chef_server_url \"{origin}/organizations/{project}\"\nenvironment \"{name}\"")),
("Chef without a server", "One archive of the whole environment.", Some(Protocol::Chef),
            format!("chef-client -z -E {name} --delete-entire-chef-repo \\\n  --recipe-url \"{origin}/chef/{project}/{name}/repository.tar.gz?token=$PINION_TOKEN\"")),
    ]
    .map(|(title, about, protocol, lines)| (title, about, lines, protocol.is_some_and(|it| first(it).is_none())));
    cards.sort_by_key(|(.., is_unused)| *is_unused);
    let body = || {
        let cards = cards.into_iter().map(|(title, about, lines, is_unused)| card(title, about, lines, is_unused));
        (heading(&environment.summary, Tab::Delivery), view! { <div class="stack">{cards.collect_view()}</div> })
    };
    visitor.page(Some(&project), Section::Environments, &format!("Delivery of {name}"), body).await
}
