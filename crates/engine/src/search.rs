//! Finding things by name, digest, commit or subject.

use std::collections::HashSet;

use pinion_model::{
    Code, Name, Result,
    page::Paging,
    provenance::{Commit, Scm},
    reference::Reference,
    search::{Found, FoundVersion},
    version::{Push, Resolved},
};

use crate::{
    Actor, Engine,
    artifacts::containing,
    db::{Json, json_text},
};

const SHOWN: usize = 30;
/// A shorter run of hex digits is more likely a word or a number.
const MIN_ID_DIGITS: usize = 4;

impl Engine {
    /// Most text that reads as a reference is only a word, so a failure is told only where one was surely meant.
    async fn as_reference(
        &self,
        actor: &Actor,
        project: &Name,
        text: &str,
    ) -> Result<(Option<Resolved>, Option<String>)> {
        let found = match text.parse::<Reference>() {
            Ok(reference) if reference.bare_name().is_some() && !text.contains(['@', '/']) => return Ok((None, None)),
            Ok(reference) => self.resolve(actor, project, &reference).await,
            Err(error) => Err(error),
        };
        match found {
            Ok(version) => Ok((Some(version), None)),
            Err(error) if matches!(error.code, Code::Internal | Code::Unavailable) => Err(error),
            Err(error) => Ok((None, (text.contains('@') || error.code == Code::Ambiguous).then(|| error.to_string()))),
        }
    }

    pub async fn search(&self, actor: &Actor, project: &Name, text: &str) -> Result<Found> {
        let (reference, unresolved) = self.as_reference(actor, project, text).await?;
        let artifacts = self.artifacts(actor, project, text, &Paging::first(SHOWN as u32)).await?.items;
        let (mut db, project) = self.read(actor, project).await?;
        let text = text.trim().to_lowercase();
        if text.is_empty() {
            return Ok(Found::default());
        }
        let digits = text.strip_prefix("b3:").unwrap_or(&text);
        let id = Some(digits).filter(|it| it.len() >= MIN_ID_DIGITS && it.bytes().all(|byte| byte.is_ascii_hexdigit()));

        // SQL finds the pushes whose JSON holds the text anywhere. Which part holds it is checked below.
        let candidates = project.readable(concat!(
            "SELECT p.artifact,",
            push_columns!("p"),
            ", p.scm, p.commits FROM pushes AS p
             WHERE p.project = $1 AND (p.digest LIKE $3 OR lower(p.scm) LIKE $4 ESCAPE '!' OR lower(p.commits) LIKE $4 ESCAPE '!') AND",
            is_readable!(push "p"),
            "ORDER BY p.pushed_at DESC, p.artifact LIMIT 2000"
        ));
        let in_json = json_text(id.unwrap_or(&text));
        let candidates =
            candidates.bind(id.map(|id| format!("b3:{id}%"))).bind(containing(&in_json[1..in_json.len() - 1]));
        type Row = (Name, Push, Json<Option<Scm>>, Json<Vec<Commit>>);
        let candidates: Vec<Row> = candidates.all(&mut db).await?;

        let starts = |whole: &str| id.is_some_and(|id| whole.trim_start_matches("b3:").starts_with(id));
        let holds = |subject: &str| subject.to_lowercase().contains(&text);
        let mut seen: HashSet<_> = reference.iter().map(|it| (it.artifact.clone(), it.push.digest)).collect();
        let versions = candidates.into_iter().filter_map(|(artifact, push, Json(scm), Json(commits))| {
            let matched = commits.into_iter().find(|commit| starts(&commit.id) || holds(&commit.subject));
            let fits = matched.is_some()
                || starts(&push.digest.to_string())
                || push.commit.as_deref().is_some_and(starts)
                || scm.is_some_and(|scm| starts(&scm.commit))
                || push.subject.as_deref().is_some_and(holds);
            (fits && seen.insert((artifact.clone(), push.digest))).then_some(FoundVersion { artifact, push, matched })
        });
        let environments = project.visible().map(|it| it.name.clone()).filter(|name| holds(name)).collect();
        Ok(Found { reference, unresolved, environments, artifacts, versions: versions.take(SHOWN).collect() })
    }
}
