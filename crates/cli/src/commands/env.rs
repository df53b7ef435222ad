//! `env`.

use clap::{Args, Subcommand};
use pinion_model::{
    Name, Result, Time,
    environment::{
        DependencyPolicy, Environment, EnvironmentSummary, NewEnvironment, Revision, RevisionDetail, SettingsEdit,
    },
    graph::{Graph, Group},
    page::Page,
    plan::Intent,
    reference::EnvironmentAt,
    time::Moment,
    trends::{Figures, MEASURES, Trends},
};

use super::{
    PageArgs, change::PlanArgs, env_attributes::AttributesArgs, env_gates::GatesArgs, note_next_page, one_of, plan_text,
};
use crate::{
    Context,
    client::{Client, query},
    output::{joined, list, or_blank, table},
};

#[derive(Subcommand)]
pub enum Env {
    /// Create an environment
    Create {
        name: Name,
        #[command(flatten)]
        settings: SettingsArgs,
    },
    /// List the environments, each after its upstream
    List,
    /// Show an environment's pins
    Show {
        env: Name,
        /// As it was at this revision, or at this time (such as 2027-01-31T14:30Z)
        #[arg(long, value_name = "REVISION|TIME")]
        at: Option<Moment>,
    },
    /// List an environment's revisions, newest first, or show one
    History {
        env: Name,
        revision: Option<u32>,
        #[command(flatten)]
        page: PageArgs,
    },
    /// Show an environment's dependencies, with each artifact above all that it needs
    Graph {
        #[arg(value_name = "ENV[@REVISION|TIME]")]
        env: EnvironmentAt,
        /// Only this artifact, what it needs and what needs it
        artifact: Option<Name>,
    },
    /// Change an environment's settings
    Edit {
        env: Name,
        #[command(flatten)]
        settings: SettingsArgs,
        /// Remove its upstream
        #[arg(long, conflicts_with = "after")]
        no_upstream: bool,
        /// Let only managers push to it
        #[arg(long, conflicts_with = "open")]
        closed: bool,
        /// Stop following its upstream
        #[arg(long, conflicts_with = "follow")]
        no_follow: bool,
        /// Hold only its own pins
        #[arg(long, conflicts_with = "overlay")]
        explicit: bool,
        #[command(flatten)]
        plan: PlanArgs,
    },
    /// Show or change an environment's gates
    Gates(Box<GatesArgs>),
    /// Show how often an environment is promoted to, how fast, and how often that is undone
    Trends {
        env: Name,
        /// How many weeks to cover
        #[arg(long, default_value_t = 12)]
        weeks: u32,
    },
    /// Show or change an environment's attributes
    Attributes(AttributesArgs),
    /// Print environments as TOML
    Export(super::env_files::Export),
    /// Make environments what files say, through their gates; those that do not exist are created
    Apply(super::env_files::Apply),
    /// Close an environment to changes and take it off the matrix; its history stays
    Archive {
        env: Name,
        #[command(flatten)]
        plan: PlanArgs,
    },
    /// Bring an archived environment back
    Unarchive {
        env: Name,
        #[command(flatten)]
        plan: PlanArgs,
    },
}

#[derive(Args)]
pub struct SettingsArgs {
    /// The environment that promotions to this one usually come from
    #[arg(long, value_name = "UPSTREAM")]
    after: Option<Name>,
    /// Let developers push to it
    #[arg(long)]
    open: bool,
    /// Fall back to _default for artifacts that it does not pin itself
    #[arg(long)]
    overlay: bool,
    /// Promote from its upstream automatically, through its gates
    #[arg(long)]
    follow: bool,
    /// What to do about a plan that would leave a dependency unmet; a new environment enforces
    #[arg(long, value_parser = one_of(DependencyPolicy::ALL, DependencyPolicy::as_str))]
    dependencies: Option<DependencyPolicy>,
}

impl SettingsArgs {
    fn edit(self, [no_upstream, closed, explicit, no_follow]: [bool; 4]) -> SettingsEdit {
        SettingsEdit {
            upstream: (no_upstream || self.after.is_some()).then_some(self.after),
            open: (self.open || closed).then_some(self.open),
            overlay: (self.overlay || explicit).then_some(self.overlay),
            dependencies: self.dependencies,
            follow: (self.follow || no_follow).then_some(self.follow),
            ..SettingsEdit::default()
        }
    }
}

pub fn get(client: &Client, env: &Name, at: Option<Moment>) -> Result<Environment> {
    client.get(&client.in_project(format!("environments/{env}{}", query([("at", at.map(|at| at.to_string()))]))))
}

impl Env {
    pub fn run(self, context: &Context) -> Result<()> {
        let (client, output) = (context.client()?, context.output);
        let edit = |environment, settings, plan: PlanArgs| {
            plan.submit(
                context,
                &client,
                Intent::Settings { environment, settings, since: None, reason: plan.reason.clone() },
            )
        };
        let archived = |archived| SettingsEdit { archived: Some(archived), ..SettingsEdit::default() };
        match self {
            Self::Create { name, settings } => {
                let new = NewEnvironment { name, settings: settings.edit([false; 4]) };
                output.result(&client.post(&client.in_project("environments"), &new)?, |it: &Environment| {
                    format!("Created {}.", it.summary.name)
                })
            }
            Self::List => output.result(&client.get(&client.in_project("environments"))?, environments),
            Self::Show { env, at } => output.result(&get(&client, &env, at)?, environment),
            Self::History { env, revision: Some(number), .. } => output
                .result(&client.get(&client.in_project(format!("environments/{env}/revisions/{number}")))?, revision),
            Self::History { env, page, .. } => {
                let page: Page<Revision> =
                    client.get(&client.in_project(format!("environments/{env}/revisions{}", page.query([]))))?;
                output.result(&page, history).map(|()| note_next_page(context, &page.next))
            }
            Self::Edit { env, settings, no_upstream, closed, explicit, no_follow, plan } => {
                edit(env, settings.edit([no_upstream, closed, explicit, no_follow]), plan)
            }
            Self::Graph { env, artifact } => {
                let query =
                    query([("at", env.at.map(|at| at.to_string())), ("focus", artifact.map(|it| it.to_string()))]);
                output
                    .result(&client.get(&client.in_project(format!("environments/{}/graph{query}", env.name)))?, graph)
            }
            Self::Attributes(attributes) => attributes.run(context, &client),
            Self::Export(export) => export.run(context, &client),
            Self::Apply(apply) => apply.run(context, &client),
            Self::Gates(gates) => gates.run(context, &client),
            Self::Trends { env, weeks } => output
                .result(&client.get(&client.in_project(format!("environments/{env}/trends?weeks={weeks}")))?, trends),
            Self::Archive { env, plan } => edit(env, archived(true), plan),
            Self::Unarchive { env, plan } => edit(env, archived(false), plan),
        }
    }
}

fn environments(page: &Page<EnvironmentSummary>) -> String {
    let row = |it: &EnvironmentSummary| {
        [it.name.to_string(), it.revision.to_string(), it.state.short(), joined(it.settings.traits())]
    };
    list(["NAME", "REVISION", "STATE", "SETTINGS"], page.items.iter().map(row), "No environments.")
}

fn environment(environment: &Environment) -> String {
    let it = &environment.summary;
    let rows = environment.pins.iter().map(|(artifact, pin)| {
        let digest = pin.push.digest.short() + if pin.inherited { " inherited" } else { "" };
        [artifact.to_string(), digest, pin.push.byline(Time::now()), or_blank(pin.push.subject.as_ref())]
    });
    let pins = list(["ARTIFACT", "DIGEST", "PUSHED", "SUBJECT"], rows, "Nothing is pinned.");
    let unmet = environment.violations().into_iter().map(|violation| format!("\nconflict: {violation}"));
    let facts = [format!("revision {}", it.revision), format!("state {}", it.state.short())]
        .into_iter()
        .chain(it.settings.traits());
    format!("{}: {}\n\n{pins}{}", it.name, joined(facts), unmet.collect::<String>())
}

fn history(page: &Page<Revision>) -> String {
    let row = |it: &Revision| {
        [
            it.revision.to_string(),
            it.at.to_string(),
            it.actor.to_string(),
            it.summary.clone(),
            or_blank(it.reason.as_ref()),
        ]
    };
    list(["REVISION", "TIME", "ACTOR", "CHANGE", "REASON"], page.items.iter().map(row), "No revisions.")
}

fn trends(trends: &Trends) -> String {
    let row = |name: String, it: &Figures| {
        Vec::from_iter(
            [name].into_iter().chain(MEASURES.map(|measure| (measure.of)(it).map_or("-".into(), |(_, words)| words))),
        )
    };
    let headings = Vec::from_iter(["WEEK OF".into()].into_iter().chain(MEASURES.map(|it| it.name.to_uppercase())));
    table(
        [headings]
            .into_iter()
            .chain(trends.weeks.iter().map(|it| row(it.since.date(), it)))
            .chain([row("all".into(), &trends.overall)]),
    )
}

fn revision(RevisionDetail { revision: it, lines, evidence, review }: &RevisionDetail) -> String {
    let reason = or_blank(it.reason.as_ref().map(|reason| format!("Reason: {reason}\n")));
    let lines = table(lines.iter().flat_map(|edit| plan_text::edit_rows(edit, None)));
    let request = or_blank(evidence.request.map(|id| format!("Request: {id}\n")));
    let exception = or_blank(it.exception.map(|exception| {
        format!("Exception: {}, {}\n", exception.in_words(), super::exceptions::reviewed(review.as_ref()))
    }));
    let gates = plan_text::gates(&evidence.gates);
    format!(
        "{} (revision {}, by {} at {})\n{reason}{request}{exception}{lines}{gates}",
        it.summary, it.revision, it.actor, it.at
    )
}

fn graph(Graph { groups, missing }: &Graph) -> String {
    let name = |group: &Group| match &group.artifacts[..] {
        [artifact] if missing.contains(artifact) => format!("{artifact} (not pinned)"),
        [artifact] => artifact.to_string(),
        cycle => format!("the cycle of {}", cycle[0]),
    };
    let mut in_layers: Vec<&Group> = groups.iter().collect();
    in_layers.sort_by_key(|group| (std::cmp::Reverse(group.layer), &group.artifacts));
    let arrow = |group: &Group| {
        or_blank(
            (!group.needs.is_empty()).then(|| format!("→ {}", joined(group.needs.iter().map(|it| name(&groups[*it]))))),
        )
    };
    let cycles = groups
        .iter()
        .filter(|group| group.artifacts.len() > 1)
        .map(|it| format!("\nIn {}: {}", name(it), joined(&it.artifacts)));
    table(in_layers.into_iter().map(|group| [name(group), arrow(group)])) + &cycles.collect::<String>()
}
