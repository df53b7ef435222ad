//! What a review's URL asks for.

use pinion_model::{
    Name,
    environment::EnvironmentSummary,
    plan::{Intent, Mode, Plan, Promotion},
    reference::{EnvironmentAt, Reference},
    time::Moment,
    words::{count, list},
};
use serde::Deserialize;

use crate::paths;

#[derive(Deserialize)]
pub struct ReviewQuery {
    pub to: Name,
    /// The target's upstream unless given.
    pub from: Option<EnvironmentAt>,
    mode: Option<Mode>,
    #[serde(default)]
    artifact: Vec<Name>,
    #[serde(default)]
    except: Vec<Name>,
    #[serde(default)]
    prune: bool,
    #[serde(default)]
    pin: Vec<Reference>,
    #[serde(default)]
    unpin: Vec<Name>,
    #[serde(default)]
    dependants: bool,
    undo: Option<u32>,
    restore: Option<Moment>,
}

fn few(names: &[Name]) -> String {
    if names.len() <= 2 { list(names) } else { count(names.len(), "artifact") }
}

fn spaced(words: impl IntoIterator<Item = impl ToString>) -> String {
    words.into_iter().map(|word| word.to_string()).collect::<Vec<_>>().join(" ")
}

impl ReviewQuery {
    pub fn is_promotion(&self) -> bool {
        self.pin.is_empty() && self.unpin.is_empty() && self.undo.is_none() && self.restore.is_none()
    }

    /// A review opens with dependencies included.
    pub fn mode(&self) -> Mode {
        self.mode.unwrap_or(Mode::WithDependencies)
    }

    pub fn prunes(&self) -> bool {
        self.prune && self.mode() == Mode::All
    }

    pub fn sources<'a>(&'a self, environments: &'a [EnvironmentSummary]) -> impl Iterator<Item = &'a Name> {
        let has_changed = |it: &&EnvironmentSummary| it.revision > 0 || it.settings.overlay;
        environments
            .iter()
            .filter(|it| it.name != self.to && !it.settings.archived)
            .filter(has_changed)
            .map(|it| &it.name)
    }

    /// Fills in the source: the upstream, or the only environment that could be meant.
    pub fn settle(&mut self, environments: &[EnvironmentSummary]) {
        let upstream = environments.iter().find(|it| it.name == self.to).and_then(|it| it.settings.upstream.as_ref());
        let sources: Vec<_> = self.sources(environments).collect();
        let obvious = upstream.or(sources.first().copied().filter(|_| sources.len() == 1)).cloned();
        self.from = self.from.take().or(obvious.map(Into::into));
        self.artifact.sort();
        self.artifact.dedup();
    }

    /// `None` if a promotion's source must be asked for.
    pub fn intent(&self) -> Option<Intent> {
        let (environment, except, reason) = (self.to.clone(), self.except.clone(), None);
        if let Some(at) = self.restore {
            return Some(Intent::Restore { environment, at, pins_only: false, except, reason });
        }
        if self.undo.is_some() {
            return Some(Intent::Undo { environment, revision: self.undo, except, reason });
        }
        Some(match (&self.pin[..], &self.unpin[..]) {
            ([], []) => Intent::Promote(Promotion {
                from: self.from.clone()?,
                to: vec![environment],
                mode: self.mode(),
                artifacts: if self.mode() == Mode::All { Vec::new() } else { self.artifact.clone() },
                with_dependants: self.dependants,
                acknowledge: Default::default(),
                except,
                prune: self.prunes(),
                reason,
            }),
            ([], artifacts) => Intent::Unpin { environment, artifacts: artifacts.into(), reason },
            (references, _) => {
                Intent::Pin { environment, references: references.into(), acknowledge: Default::default(), reason }
            }
        })
    }

    pub fn title(&self) -> String {
        match self.intent() {
            Some(Intent::Promote(Promotion { from, artifacts, .. })) => {
                format!(
                    "Promote {} from {from} to {}",
                    if artifacts.is_empty() { "everything".into() } else { few(&artifacts) },
                    self.to
                )
            }
            Some(Intent::Pin { references, .. }) if references.iter().any(|it| it.artifact.is_none()) => {
                format!("Pin in {}", self.to)
            }
            Some(Intent::Pin { references, .. }) => {
                format!(
                    "Pin {} in {}",
                    few(&references.into_iter().filter_map(|it| it.artifact).collect::<Vec<_>>()),
                    self.to
                )
            }
            Some(Intent::Undo { .. }) => format!("Undo revision {} of {}", self.undo.unwrap_or_default(), self.to),
            Some(Intent::Restore { at, .. }) => format!(
                "Restore {} as it was at {}{at}",
                self.to,
                if matches!(at, Moment::Revision(_)) { "revision " } else { "" }
            ),
            _ => format!("Unpin {} in {}", few(&self.unpin), self.to),
        }
    }

    /// The modes that make sense here: each one's name, its URL, and whether it is the current one.
    pub fn modes(&self, url: &str) -> Vec<(String, String, bool)> {
        let modes = [
            (Mode::Single, format!("Only {}", few(&self.artifact))),
            (Mode::WithDependencies, "With dependencies".into()),
            (Mode::All, "Whole environment".into()),
        ];
        let modes = modes.into_iter().filter(|(mode, _)| *mode == Mode::All || !self.artifact.is_empty());
        modes
            .map(|(mode, name)| (name, paths::with_parameter(url, "mode", Some(mode.as_str())), mode == self.mode()))
            .collect()
    }

    /// Names need no quoting in a shell.
    pub fn command(&self, plan: &Plan) -> String {
        let to = &self.to;
        let pins = || plan.pins().filter(|(environment, _)| *environment == to).map(|(_, pin)| pin);
        let except = plan.excepted_artifacts().map(|name| format!(" --except {name}"));
        let accepted =
            plan.losses.iter().map(|loss| &loss.place.artifact).filter(|name| pins().any(|pin| pin.artifact == **name));
        let (except, accepted): (String, String) =
            (except.collect(), accepted.map(|name| format!(" --acknowledge {name}")).collect());
        let command = match self.intent() {
            Some(Intent::Promote(Promotion { from, artifacts, mode, with_dependants, prune, .. })) => {
                let is_all = mode == Mode::All;
                let flags = [
                    (is_all, "--all"),
                    (mode == Mode::WithDependencies, "--with-deps"),
                    (with_dependants && !is_all, "--with-dependants"),
                    (prune, "--prune"),
                ];
                let flags = flags.into_iter().filter(|(on, _)| *on).map(|(_, flag)| flag);
                format!(
                    "promote {}{except} --from {from} --to {to}",
                    spaced(artifacts.iter().map(|it| &**it).chain(flags))
                )
            }
            Some(Intent::Undo { .. }) => format!("undo {} -e {to}{except}", self.undo.unwrap_or_default()),
            Some(Intent::Restore { at, .. }) => format!("restore {to} --at {at}{except}"),
            Some(Intent::Pin { .. }) => {
                format!(
                    "pin {} -e {to}",
                    spaced(pins().filter_map(|pin| Some(format!("{}@{}", pin.artifact, pin.to?.short()))))
                )
            }
            _ => format!("unpin {} -e {to}", spaced(pins().map(|pin| &pin.artifact))),
        };
        let project = if plan.project == Name::default_project() {
            String::new()
        } else {
            format!(" --project {}", plan.project)
        };
        let schedule = plan
            .terms
            .schedule
            .or(plan.lacks_only_time().then_some(pinion_model::gate::Schedule::Ready))
            .map(|it| format!(" --schedule {it}"));
        let flags = [(plan.terms.hotfix, " --hotfix"), (plan.terms.r#override, " --override")]
            .into_iter()
            .filter(|(on, _)| *on)
            .map(|(_, flag)| flag);
        format!("pinion {command}{accepted}{}{project}", flags.chain(schedule.as_deref()).collect::<String>())
    }
}
