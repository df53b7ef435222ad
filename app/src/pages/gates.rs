//! One environment's gates and freezes.

use axum::extract::Path;
use leptos::{prelude::*, server_fn::ServerFn};
use pinion_model::{
    Name,
    access::Right,
    environment::EnvironmentSummary,
    gate::{self, Window},
};

use super::{
    Page,
    environment::{Tab, heading},
    environment_settings::identifying_fields,
};
use crate::{
    actions::{EditGates, Freeze, GatesFields, Unfreeze},
    parts::*,
    shell::{Section, viewing},
    visitor::Visitor,
};

fn can_have_gates(it: &EnvironmentSummary) -> bool {
    !it.settings.overlay && !it.name.is_default_environment()
}

pub async fn page(visitor: Visitor, Path((project, name)): Path<(Name, Name)>) -> Page {
    let environment = visitor.engine.environment(&visitor.actor, &project, &name.clone().into()).await?;
    let (it, typed_gates) = (&environment.summary, visitor.typed_fields::<GatesFields>());
    let typed_window = visitor.typed().filter(|_| typed_gates.is_none());
    let body = || {
        let content = match can_have_gates(it) {
            true => view! { <div class="split">{gates_form(it, typed_gates)}{freezes(it, typed_window)}</div> }.into_any(),
            false => view! { <p class="card empty">"Every push to _default reaches it and its overlays, so they have no gates."</p> }.into_any(),
        };
        (heading(it, Tab::Gates), content)
    };
    visitor.page(Some(&project), Section::Environments, &format!("Gates of {name}"), body).await
}

fn gates_form(it: &EnvironmentSummary, typed: Option<GatesFields>) -> AnyView {
    let (may_edit, gates) = (viewing().may(Right::Administer, &it.name), &it.settings.gates);
    let fields = typed.unwrap_or_else(|| gates.into());
    let consequence = match gates.approvals {
        _ if !may_edit => "An admin can change these.",
        0 => "Gates bind everyone, admins too.",
        _ => "Tightening applies at once. Loosening needs the approvals that are set now.",
    };
    view! {
        <form class="card padded" method="post" action=EditGates::url() aria-label="Gates">
            <fieldset class="stack" disabled=!may_edit>
                {identifying_fields(it)}
                <h2>{format!("What a change to {} must pass", it.name)}</h2>
                <div class="pair">
                    <label class="field">
                        <span>"Approvals"</span>
                        <input type="number" name="gates[approvals]" value=fields.approvals min="0" max="20" required />
                        <small>"By managers who did not ask for it, push it or write it"</small>
                    </label>
                    {text_field(
                        "Soak",
                        "gates[soak]",
                        fields.soak,
                        "How long the upstream must have had a version, such as 2h",
                    )}
                </div>
                {tick_box(
                    "Order",
                    "The upstream must have had a version. A soak implies this",
                    "gates[order]",
                    fields.order,
                )}
                <label class="field">
                    <span>"Checks"</span>
                    {text_area("gates[checks]", fields.checks, 2).attr("class", "source").attr("spellcheck", "false")}
                    <small>
                        "One to a line, like smoke@staging=ci: the check, where it ran, and the accounts that may report it"
                    </small>
                </label>
                {tick_box("Require a reason", "A ticket pattern implies this", "gates[reason]", fields.reason)}
                <div class="pair">
                    {text_field(
                        "Ticket pattern",
                        "gates[ticket]",
                        fields.ticket,
                        r"A regular expression that the reason must hold, such as OPS-\d+",
                    )}
                    {text_field(
                        "Ticket link",
                        "gates[ticket_url]",
                        fields.ticket_url,
                        "Such as https://tracker.example/{}",
                    )}
                </div>
                {tick_box(
                    "Quick undo",
                    "A manager may undo the latest change within a day, through freezes and approvals",
                    "gates[quick_undo]",
                    fields.quick_undo,
                )}
                {(may_edit && !gates.is_empty()).then(|| reason_field(false))}
                <div class="inline">
                    {may_edit.then(|| view! { <button class="primary">"Save gates"</button> })}
                    <small>{consequence}</small>
                </div>
            </fieldset>
        </form>
    }
    .into_any()
}

fn may_freeze(it: &EnvironmentSummary) -> bool {
    viewing().may(Right::Release, &it.name) && can_have_gates(it) && !it.settings.archived
}

fn lift_menu(it: &EnvironmentSummary, window: &Window, label: &'static str) -> AnyView {
    let needs_approval = it.settings.gates.approvals > 0 && !window.is_over(viewing().now);
    let fields = view! {
        {identifying_fields(it)}
        {hidden("window", window)}
        {reason_field(it.settings.gates.needs_reason())}
        <button class="primary">{if needs_approval { "Request approval to lift it" } else { "Lift it now" }}</button>
    };
    form_menu(label, Unfreeze::url(), fields)
}

/// On each of the environment's pages, because it is for incidents.
pub fn stop_button(it: &EnvironmentSummary) -> Option<AnyView> {
    let stop = Window::UntilLifted;
    may_freeze(it).then(|| {
        if it.settings.gates.freezes.iter().any(|freeze| freeze.window == stop) {
            return lift_menu(it, &stop, "Lift the stop");
        }
        let fields = view! {
            {identifying_fields(it)}
            {hidden("window", stop)}
            {reason_field(false)}
            <small>"Nothing changes here until the stop is lifted, but for a quick undo or an override."</small>
            <button class="danger">{format!("Stop {} now", it.name)}</button>
        };
        form_menu("Stop", Freeze::url(), fields)
    })
}

fn freezes(it: &EnvironmentSummary, typed: Option<String>) -> AnyView {
    let (gates, now) = (&it.settings.gates, viewing().now);
    let freeze = |gate::Freeze { window, reason }: &gate::Freeze| {
        let about = (
            window.is_over(now).then(|| note("It is over.")),
            reason.as_ref().map(|reason| view! { <small>{with_tickets(reason, gates.ticket.as_ref())}</small> }),
        );
        check(window, may_freeze(it).then(|| lift_menu(it, window, "Lift")).into_any(), about.into_any())
    };
    let standing = gates
        .frozen(now)
        .ok()
        .flatten()
        .map_or("is not frozen now".into(), |frozen| format!("is {}", frozen.in_words()));
    let form = || {
        view! {
            <form class="card padded stack" method="post" action=Freeze::url() aria-label="New freeze">
                <h2>"New freeze"</h2>
                {identifying_fields(it)}
                <label class="field">
                    <span>"When"</span>
                    <input name="window" value=typed required autocomplete="off" />
                    <small>"Every week: " {code("Fri 16:00 to Mon 08:00 Europe/Berlin")}</small>
                    <small>"Once: " {code("2027-12-20 to 2028-01-02 UTC")}</small>
                </label>
                {reason_field(false)}
                <button>"Add freeze"</button>
            </form>
        }
    };
    view! {
        <div class="stack">
            <section class="card">
                <header>
                    <h2>"Freezes"</h2>
                    <small>{format!("{} {standing}", it.name)}</small>
                </header>
                <ul>{gates.freezes.iter().map(freeze).collect_view()}</ul>
            </section>
            {may_freeze(it).then(form)}
        </div>
    }
    .into_any()
}
