//! Versions that would meet a dependency that they have never shared an environment with.

use std::collections::HashSet;

use pinion_model::{
    Digest, Name, Result,
    plan::{Evaluation, Untried},
    version::Push,
};

use crate::{
    db::{Connection, Rows, sql},
    project::ProjectView,
};

/// A version and the digest of a dependency, of which the plan moves at least one.
struct Meeting<'a> {
    environment: &'a Name,
    artifact: &'a Name,
    push: &'a Push,
    needs: &'a Name,
    meets: Digest,
    /// The digest of `needs` beside this version in the plan's source.
    partner_in_source: Option<Digest>,
}

/// Less those that the source itself has, which in most promotions is all of them.
fn meetings(Evaluation { plan, after, offered, .. }: &Evaluation) -> Vec<Meeting<'_>> {
    let moves = plan.pins().filter(|(_, edit)| !edit.inherited && edit.from != edit.to);
    let moved: HashSet<_> = moves.map(|(environment, edit)| (environment, &edit.artifact)).collect();
    let mut meetings = Vec::new();
    for (environment, after) in after {
        for (artifact, pin) in &after.pins {
            let push = &pin.push;
            let is_in_source = offered.get(artifact).is_some_and(|it| it.push.digest == push.digest);
            for needs in push.enforced().map(|it| &it.name) {
                let is_new = moved.contains(&(environment, artifact)) || moved.contains(&(environment, needs));
                let Some(meets) = after.pins.get(needs).filter(|_| is_new).map(|it| it.push.digest) else { continue };
                let partner_in_source = offered.get(needs).filter(|_| is_in_source).map(|it| it.push.digest);
                if partner_in_source != Some(meets) {
                    meetings.push(Meeting { environment, artifact, push, needs, meets, partner_in_source });
                }
            }
        }
    }
    meetings
}

/// The digest that the meeting's artifact in column `$artifact` had when and where the pin `h` was set.
#[rustfmt::skip]
macro_rules! digest_then {
    ($artifact:literal) => {
        concat!(
            "(SELECT o.digest FROM pin_history AS o WHERE o.project = $1 AND o.environment = h.environment
              AND o.artifact = m.value ->> ", $artifact, " AND o.revision <= h.revision ORDER BY o.revision DESC LIMIT 1)"
        )
    };
}

pub async fn find(db: &mut Connection, project: &ProjectView, evaluation: &Evaluation) -> Result<Vec<Untried>> {
    let meetings = meetings(evaluation);
    if meetings.is_empty() {
        return Ok(Vec::new());
    }
    // Two versions shared an environment if, when either was pinned there, the other was pinned too.
    #[rustfmt::skip]
    let strangers = sql(concat!(
        "SELECT CAST(m.value ->> 0 AS BIGINT),
                (SELECT ", digest_then!("3"), " FROM pin_history AS h CROSS JOIN revisions AS r
                 WHERE h.project = $1 AND h.artifact = m.value ->> 1 AND h.digest = m.value ->> 2
                   AND h.environment IN (SELECT seen.value ->> 0 FROM jsonb_each($3) AS seen)
                   AND r.project = $1 AND r.environment = h.environment AND r.revision = h.revision
                 ORDER BY r.event DESC LIMIT 1)
         FROM jsonb_each($2) AS m
         WHERE (SELECT 1 FROM pin_history AS h WHERE h.project = $1 AND h.artifact = m.value ->> 1
                AND h.digest = m.value ->> 2 AND ", digest_then!("3"), " = m.value ->> 4 LIMIT 1) IS NULL
           AND (SELECT 1 FROM pin_history AS h WHERE h.project = $1 AND h.artifact = m.value ->> 3
                AND h.digest = m.value ->> 4 AND ", digest_then!("1"), " = m.value ->> 2 LIMIT 1) IS NULL
         ORDER BY 1"
    ));
    let rows = meetings.iter().enumerate().map(|(place, it)| (place, it.artifact, it.push.digest, it.needs, it.meets));
    let strangers = strangers.bind(&project.name).bind(Rows::of(rows)).bind(project.readable_names()).all(db).await?;

    let untried = |(place, last_partner): (u64, Option<Digest>)| {
        let Meeting { environment, artifact, push, needs, meets, partner_in_source } = meetings[place as usize];
        Untried::new(environment, artifact, push, needs, meets, partner_in_source.or(last_partner))
    };
    Ok(strangers.into_iter().map(untried).collect())
}
