//! What a project already holds under the names that a push uses.

use std::collections::HashMap;

use pinion_model::{Code, Error, Name, Result, push::PushedArtifact, version::Push};

use crate::db::{Connection, Rows, sql};

pub(super) struct Stored {
    pub name: Name,
    pub kind: String,
    pub origin: Option<String>,
    pub versions: i64,
    pub last: Push,
    /// The first push of the pushed digest, if that is known.
    pub same: Option<Push>,
}

/// By the name that the push uses, which may differ in letter case from the stored one.
pub(super) async fn load(
    db: &mut Connection,
    project: &Name,
    artifacts: &[PushedArtifact],
) -> Result<HashMap<Name, Stored>> {
    type Row = (Name, (Name, String, Option<String>, i64), Push, Option<Push>);
    let rows = sql(concat!(
        "SELECT value ->> 0, a.name, a.kind, a.origin, a.versions,",
        push_columns!("l"),
        ",",
        push_columns!("s"),
        "FROM jsonb_each($2) CROSS JOIN artifacts AS a CROSS JOIN pushes AS l
         LEFT JOIN versions AS v ON v.project = $1 AND v.artifact = a.name AND v.digest = value ->> 1
         LEFT JOIN pushes AS s ON s.project = $1 AND s.artifact = a.name AND s.number = v.first_push
         WHERE a.project = $1 AND lower(a.name) = lower(value ->> 0)
           AND l.project = $1 AND l.artifact = a.name AND l.number = a.pushes"
    ));
    let rows: Vec<Row> =
        rows.bind(project).bind(Rows::of(artifacts.iter().map(|it| (&it.name, it.digest)))).all(db).await?;
    let stored = |(pushed, (name, kind, origin, versions), last, same): Row| {
        (pushed, Stored { name, kind, origin, versions, last, same })
    };
    Ok(rows.into_iter().map(stored).collect())
}

impl Stored {
    /// Refuses a push that would take the name of what is really another artifact.
    pub fn check_is_same_artifact(&self, pushed: &PushedArtifact, kind: &str) -> Result<()> {
        let name = &self.name;
        let refuse = |detail: String, remedy: String| Err(Error::new(Code::NameConflict, detail).remedy(remedy));
        if *name != pushed.name {
            let remedy = format!("Push with --name {name} if it is the same artifact, or with another name.");
            return refuse(format!("{} differs from the artifact {name} only in letter case.", pushed.name), remedy);
        }
        if self.kind != kind {
            let detail = format!("{name} is of the kind {} for life, and this push is of the kind {kind}.", self.kind);
            return refuse(
                detail,
                format!("Push it under another --name, or put kind = \"{}\" in its pinion.toml.", self.kind),
            );
        }
        match self.origin.as_ref().zip(pushed.origin.as_ref()) {
            Some((before, now)) if pushed.named_after_folder && before != now => refuse(
                format!("The name {name} comes from the folder {now}, but last came from {before}."),
                format!("Push with --name {name} if it is the same artifact, or with another name."),
            ),
            _ => Ok(()),
        }
    }
}
