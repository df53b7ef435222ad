//! Parts of forms.

use leptos::prelude::*;
use pinion_model::people::MIN_PASSWORD_LENGTH;

use crate::{islands::LiveForm, shell::viewing};

pub fn hidden(name: &'static str, value: impl ToString) -> AnyView {
    view! { <input type="hidden" name=name value=value.to_string() /> }.into_any()
}

/// Options are pairs of value and text.
pub fn options(options: impl IntoIterator<Item = (impl ToString, impl ToString)>, chosen: &str) -> AnyView {
    let options = options.into_iter().map(|(value, text)| (value.to_string(), text.to_string()));
    options
        .map(|(value, text)| {
            view! {
                <option selected=value == chosen value=value.clone()>
                    {text}
                </option>
            }
        })
        .collect_view()
        .into_any()
}

pub fn select(label: &'static str, name: &'static str, options: AnyView) -> AnyView {
    view! {
        <label class="field">
            <span>{label}</span>
            <select name=name>{options}</select>
        </label>
    }
    .into_any()
}

pub fn name_field(label: &'static str, value: Option<String>) -> AnyView {
    view! {
        <label class="field">
            <span>{label}</span>
            <input name="name" value=value required autocomplete="off" autocapitalize="none" spellcheck="false" />
        </label>
    }
    .into_any()
}

pub fn new_password_field() -> AnyView {
    view! {
        <label class="field">
            <span>"New password"</span>
            <input type="password" name="password" required minlength=MIN_PASSWORD_LENGTH autocomplete="new-password" />
            <small>{format!("At least {MIN_PASSWORD_LENGTH} characters")}</small>
        </label>
    }
    .into_any()
}

pub fn tick_box(label: &'static str, hint: &'static str, name: &'static str, checked: bool) -> AnyView {
    view! {
        <label class="tick">
            <input type="checkbox" name=name value="true" checked=checked />
            <span>{label} {(!hint.is_empty()).then(|| view! { <small>{hint}</small> })}</span>
        </label>
    }
    .into_any()
}

/// A form that is only a button.
pub fn action_button(action: &'static str, fields: Vec<AnyView>, text: &'static str, label: String) -> AnyView {
    view! {
        <form method="post" action=action>
            {fields}
            <button class="quiet" aria-label=label>
                {text}
            </button>
        </form>
    }
    .into_any()
}

/// Narrows what the page lists. With the island it does so as you type, in the parts marked `data-live`.
#[component]
pub fn Filters(children: Children) -> impl IntoView {
    let path = viewing().url.split('?').next().unwrap_or_default().to_owned();
    view! {
        <form id="filters" class="filters" role="search" aria-label="This page" action=path>
            {children()}
            <LiveForm form="filters".into() label="Filter".into() />
        </form>
    }
}

pub fn search_field(label: String, value: String) -> AnyView {
    view! { <input type="search" name="q" value=value placeholder=label.clone() aria-label=label autocomplete="off" /> }
        .into_any()
}

/// Leptos writes the children of a `textarea` unescaped, so the text is escaped here.
pub fn text_area(name: &'static str, text: String, rows: u8) -> AnyView {
    let escaped = text.replace('&', "&amp;").replace('<', "&lt;");
    view! { <textarea name=name rows=rows inner_html=escaped></textarea> }.into_any()
}

pub fn moment_field(name: String, label: String, value: Option<pinion_model::time::Moment>) -> AnyView {
    let hint = "A revision such as 12, or a time such as 2027-01-31 14:30Z";
    view! {
        <input
            name=name
            value=value.map(|at| at.to_string())
            placeholder="Now, revision or time"
            aria-label=label
            title=hint
        />
    }
    .into_any()
}

/// The `hint` stands under the field, unless it is empty.
pub fn text_field(label: &'static str, name: &'static str, value: String, hint: &'static str) -> AnyView {
    view! {
        <label class="field">
            <span>{label}</span>
            <input name=name value=value autocomplete="off" />
            {(!hint.is_empty()).then(|| view! { <small>{hint}</small> })}
        </label>
    }
    .into_any()
}

pub fn reason_field(is_required: bool) -> AnyView {
    view! {
        <label class="field">
            <span>"Reason"</span>
            <input name="reason" placeholder="Why, and the ticket" required=is_required />
        </label>
    }
    .into_any()
}

/// A button that opens a small form.
pub fn form_menu(label: impl ToString, action: &'static str, fields: impl IntoView + 'static) -> AnyView {
    view! {
        <details class="menu end" name="menu">
            <summary class="button">{label.to_string()}</summary>
            <form class="stack padded" method="post" action=action>
                {fields}
            </form>
        </details>
    }
    .into_any()
}
