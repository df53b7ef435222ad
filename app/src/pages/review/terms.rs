//! The review's choice of when a plan is to apply, and of the ways past gates.

use leptos::prelude::*;
use pinion_model::{
    Name, Result,
    access::Right,
    gate::{GateKind, GateState, Schedule, Terms},
    plan::Plan,
};
use serde::{Deserialize, Serialize};

use crate::{parts::*, paths, shell::viewing};

/// Read from a server function's form, from a plain one, and from the URL that a refusal returns to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TermsFields {
    #[serde(alias = "terms[hotfix]")]
    hotfix: bool,
    #[serde(alias = "terms[emergency]")]
    emergency: bool,
    #[serde(alias = "terms[at]")]
    at: String,
    #[serde(alias = "terms[zone]")]
    zone: String,
    /// Sent by the button, where it says so.
    when_ready: bool,
}

impl TermsFields {
    pub fn unscheduled(&self) -> Terms {
        Terms { hotfix: self.hotfix, r#override: self.emergency, schedule: None }
    }

    pub fn terms(&self) -> Result<Terms> {
        let schedule = match self.at.trim() {
            "" => (self.when_ready && !self.emergency).then_some(Schedule::Ready),
            at => Some(Schedule::At(format!("{at} {}", self.zone).parse()?)),
        };
        Ok(Terms { schedule, ..self.unscheduled() })
    }

    pub fn kept_in(&self, url: &str) -> String {
        let (at, flag) = (Some(&*self.at).filter(|at| !at.is_empty()), |is_on: bool| is_on.then_some("true"));
        let fields = [
            ("hotfix", flag(self.hotfix)),
            ("emergency", flag(self.emergency)),
            ("at", at),
            ("zone", at.map(|_| &*self.zone)),
        ];
        fields.into_iter().fold(url.into(), |url, (key, value)| paths::with_parameter(&url, key, value))
    }

    /// A way past gates is offered only where there is a gate that it would skip.
    pub fn view(&self, plan: &Plan, to: &Name) -> AnyView {
        let in_the_way = || plan.gates.iter().filter(|it| it.state != GateState::Met).map(|it| it.gate);
        let offers_hotfix = self.hotfix || in_the_way().any(|gate| gate == GateKind::Order);
        let offers_override =
            viewing().may(Right::Override, to) && (self.emergency || in_the_way().any(|gate| gate != GateKind::Block));
        let (zone, is_chosen) = (
            Some(self.zone.clone()).filter(|zone| !zone.is_empty()),
            self.hotfix || self.emergency || !self.at.is_empty(),
        );
        let is_zone_unset = zone.is_none();
        view! {
            <details class="options" open=is_chosen>
                <summary>
                    {if offers_hotfix || offers_override { "Schedule it, or skip gates" } else { "Schedule it" }}
                </summary>
                <div class="stack">
                    <div class="pair">
                        <label class="field">
                            <span>"Not before"</span>
                            <input type="datetime-local" name="terms[at]" value=self.at.clone() />
                        </label>
                        <label class="field">
                            <span>"Time zone"</span>
                            <input
                                name="terms[zone]"
                                value=zone.unwrap_or("UTC".into())
                                data-local-zone=is_zone_unset
                            />
                        </label>
                    </div>
                    {offers_hotfix
                        .then(|| tick_box(
                            "Hotfix plan",
                            "Skips order and soak. Someone else reviews it afterwards",
                            "terms[hotfix]",
                            self.hotfix,
                        ))}
                    {offers_override
                        .then(|| tick_box(
                            "Emergency override",
                            "Skips every gate but a block. Someone else reviews it afterwards",
                            "terms[emergency]",
                            self.emergency,
                        ))}
                </div>
            </details>
        }
        .into_any()
    }
}
