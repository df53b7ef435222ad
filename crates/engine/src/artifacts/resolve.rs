//! From a reference to the one version that it means.

use pinion_model::{
    Code, Digest, Error, Name, Result,
    access::Right,
    reference::{Meaning, Reference},
    version::Resolved,
};

use super::{readable_pushes, require_artifact};
use crate::{
    Actor, Engine,
    db::{Connection, Transaction, sql},
    project::ProjectView,
};

/// Of the versions that fit, a refusal lists the newest so many.
const LISTED: i64 = 10;

/// An artifact, a digest and, if the meaning tells, which of its pushes.
type Fit = (Name, Digest, Option<i64>);

impl Engine {
    pub async fn resolve(&self, actor: &Actor, project: &Name, reference: &Reference) -> Result<Resolved> {
        self.read_version(actor, project, reference).await.map(|(.., version)| version)
    }

    /// In the project that the reference names or, if it names none, in `project`.
    pub(crate) async fn read_version(
        &self,
        actor: &Actor,
        project: &Name,
        reference: &Reference,
    ) -> Result<(Transaction, ProjectView, Resolved)> {
        let (mut db, project) = self.read(actor, reference.project.as_ref().unwrap_or(project)).await?;
        let version = resolve(&mut db, &project, reference).await?;
        Ok((db, project, version))
    }
}

/// Tries every meaning that the reference could have, and refuses if they lead to different versions.
pub(crate) async fn resolve(db: &mut Connection, project: &ProjectView, reference: &Reference) -> Result<Resolved> {
    if let Some(other) = reference.project.as_ref().filter(|it| **it != project.name) {
        return Err(Error::invalid(format!(
            "{reference} is of project {other}, and this is project {}.",
            project.name
        ))
        .remedy(format!("Work in that one, with --project {other}, or download the version and push it here.")));
    }
    let artifact = reference.artifact.as_ref();
    let mut meanings: Vec<_> = reference.meanings().into_iter().map(|meaning| (artifact, meaning)).collect();
    // A word by itself is a name, and may as well be the start of a digest or a commit.
    let ids = reference.bare_name().into_iter().flat_map(|name| Meaning::all_of(name));
    meanings
        .extend(ids.filter(|it| matches!(it, Meaning::Digest(_) | Meaning::Commit(_))).map(|meaning| (None, meaning)));

    let mut fits: Vec<(Meaning, Fit)> = Vec::new();
    for (artifact, meaning) in meanings {
        for fit in fitting(db, project, artifact, &meaning).await? {
            if fits.iter().all(|(_, other)| (&other.0, other.1) != (&fit.0, fit.1)) {
                fits.push((meaning.clone(), fit));
            }
        }
    }
    match &fits[..] {
        [(_, (artifact, digest, number))] => {
            let push = readable_pushes(db, project, &[(artifact, *digest, *number)]).await?.into_values().next();
            let push = push.ok_or_else(|| Error::internal(format!("the push of {reference} is missing")))?;
            Ok(Resolved { project: project.name.clone(), artifact: artifact.clone(), push })
        }
        [] => {
            let remedy = match artifact {
                Some(artifact) => require_artifact(db, project, artifact)
                    .await
                    .map(|_| format!("See `pinion versions {artifact}`."))?,
                None => "Try `pinion search`.".into(),
            };
            Err(Error::not_found(format!("No version fits {reference}.")).remedy(remedy))
        }
        _ => Err(ambiguous(reference, &fits)),
    }
}

fn ambiguous(reference: &Reference, fits: &[(Meaning, Fit)]) -> Error {
    let is_one_meaning = fits.iter().all(|(meaning, _)| *meaning == fits[0].0);
    let candidate = |(meaning, (artifact, digest, _)): &(Meaning, Fit)| match is_one_meaning {
        true => format!("{artifact}@{}", digest.short()),
        false => format!("{artifact}@{meaning} ({})", digest.short()),
    };
    let listed: Vec<_> = fits.iter().take(LISTED as usize).map(candidate).collect();
    let more = if fits.len() > listed.len() { ", and more" } else { "" };
    Error::new(Code::Ambiguous, format!("{reference} fits several versions: {}{more}.", listed.join(", "))).remedy(
        if is_one_meaning {
            "Name one as it is listed."
        } else {
            "Say which is meant, with env:, label:, scm: or b3:."
        },
    )
}

/// The pushes whose commit in `$column` starts so. `$differs` is the condition of that column's index.
macro_rules! by_commit {
    ($column:literal, $differs:literal) => {
        concat!(
            "SELECT p.artifact, p.digest, p.number FROM pushes AS p WHERE p.project = $1 AND p.", $column, " >= $4 AND p.",
            $column, " < $4 || 'z' AND ", $differs, " AND ($3 IS NULL OR p.artifact = $3) AND", is_readable!(push "p")
        )
    };
}

/// Of what the actor may read. Each is a look-up in an index, so history costs it nothing.
async fn fitting(
    db: &mut Connection,
    project: &ProjectView,
    artifact: Option<&Name>,
    meaning: &Meaning,
) -> Result<Vec<Fit>> {
    let select = |text| project.readable(text).bind(artifact);
    let query = match meaning {
        Meaning::Environment(name, back) => return Ok(Vec::from_iter(pinned(db, project, artifact, name, *back).await?)),
        Meaning::Latest => select(concat!(
            "SELECT p.artifact, p.digest, p.number FROM pushes AS p WHERE p.project = $1 AND p.artifact = $3 AND",
            is_readable!(push "p"), "ORDER BY p.number DESC LIMIT 1"
        )),
        Meaning::Label(label) => select(concat!(
            "SELECT v.artifact, v.digest, NULL FROM versions AS v WHERE v.project = $1 AND v.artifact = $3 AND v.label = $4 AND",
            is_readable!(version "v"), "ORDER BY v.number DESC LIMIT $5"
        )).bind(label.version().to_string()).bind(LISTED + 1),
        Meaning::Digest(digits) => select(concat!(
            "SELECT v.artifact, v.digest, NULL FROM versions AS v WHERE v.project = $1 AND v.digest >= $4 AND v.digest < $4 || 'z'
             AND ($3 IS NULL OR v.artifact = $3) AND", is_readable!(version "v"), "LIMIT $5"
        )).bind(format!("b3:{digits}")).bind(LISTED + 1),
        Meaning::Commit(digits) => select(concat!(
            "SELECT artifact, digest, MAX(number) FROM (",
            by_commit!("changed_in", "p.changed_in IS NOT NULL"), "UNION ALL ",
            by_commit!("checked_out", "p.checked_out <> p.changed_in"), "UNION ALL ",
            by_commit!("seen_commit", "p.seen_commit <> p.checked_out"),
            ") AS found GROUP BY artifact, digest LIMIT $5"
        )).bind(digits).bind(LISTED + 1),
    };
    query.all(db).await
}

/// A time without a pin is not counted, and neither is a move to the same version.
async fn pinned(
    db: &mut Connection,
    project: &ProjectView,
    artifact: Option<&Name>,
    environment: &Name,
    back: u16,
) -> Result<Option<Fit>> {
    let is_visible =
        if back == 0 { project.sees_pins_of(environment) } else { project.allows(Right::Read, environment) };
    if !is_visible || project.find(environment).is_none() {
        return Ok(None);
    }
    let (mut pins, mut below) = (Vec::<Option<Fit>>::new(), i64::MAX);
    while pins.len() <= back.into() {
        let moves = sql("SELECT revision, digest, artifact, push_number FROM pin_history
            WHERE project = $1 AND environment = $2 AND artifact = $3 AND revision < $4 ORDER BY revision DESC LIMIT $5");
        let moves =
            moves.bind(&project.name).bind(environment).bind(artifact).bind(below).bind(2 * i64::from(back) + 1);
        type Move = (i64, Option<(Digest, Name, i64)>);
        let moves: Vec<Move> = moves.all(db).await?;
        let Some((oldest, _)) = moves.last() else { break };
        below = *oldest;
        for pin in
            moves.into_iter().map(|(_, pin)| pin.map(|(digest, artifact, number)| (artifact, digest, Some(number))))
        {
            let digest = |pin: &Option<Fit>| pin.as_ref().map(|it| it.1);
            if pins.last().is_none_or(|later| pin.is_some() && digest(later) != digest(&pin)) {
                pins.push(pin);
            }
        }
    }
    Ok(pins.into_iter().nth(back.into()).flatten())
}
