//! `audit verify`.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use clap::Args;
use pinion_model::{
    Code, Error, FileHash, Result,
    audit::{self, EVENTS_FILE, REPORT_FILE, Verified},
    words::{all_or_none, count},
};

use crate::{Context, output::table};

#[derive(Args)]
pub struct Verify {
    /// An export in JSON Lines, or an evidence pack
    file: PathBuf,
    /// Insist on this signing key, as `pinion admin key` or an earlier check printed it
    #[arg(long, value_name = "FINGERPRINT")]
    key: Option<String>,
    /// Also show that history has only been extended since this earlier export
    #[arg(long, visible_alias = "earlier", value_name = "FILE")]
    since: Option<PathBuf>,
}

fn check(path: &Path, key: Option<&str>, earlier: Option<&Verified>) -> Result<Verified> {
    let unreadable = |cause: &dyn std::fmt::Display| Error::io(path, cause);
    let verify = |content: &mut dyn Read| {
        let lines = BufReader::new(content).split(b'\n');
        let lines = lines
            .map(|line| line.map(|line| String::from_utf8_lossy(&line).into()).map_err(|cause| unreadable(&cause)));
        audit::verify(lines, key, earlier).map_err(|error| error.within(path.display()))
    };
    let mut file = BufReader::new(File::open(path).map_err(|cause| unreadable(&cause))?);
    if !file.fill_buf().map_err(|cause| unreadable(&cause))?.starts_with(b"PK") {
        return verify(&mut file);
    }
    let (mut pack, mut report) = (zip::ZipArchive::new(file).map_err(|cause| unreadable(&cause))?, Vec::new());
    let verified = verify(&mut pack.by_name(EVENTS_FILE).map_err(|cause| unreadable(&cause))?)?;
    pack.by_name(REPORT_FILE)
        .map_err(|cause| unreadable(&cause))?
        .read_to_end(&mut report)
        .map_err(|cause| unreadable(&cause))?;
    if pack.len() > 2 || verified.header.pack.as_ref().and_then(|it| it.report) != Some(FileHash::of(&report)) {
        let detail = format!("{}: {REPORT_FILE} was edited, or a file was added.", path.display());
        return Err(
            Error::new(Code::Unverified, detail).remedy(format!("Rely only on its {EVENTS_FILE}, which holds."))
        );
    }
    Ok(verified)
}

impl Verify {
    pub fn run(self, context: &Context) -> Result<()> {
        let earlier = self.since.as_ref().map(|file| check(file, None, None)).transpose()?;
        context.output.result(
            &check(&self.file, self.key.as_deref(), earlier.as_ref())?,
            |Verified { header, keys }| {
                let log =
                    header.project.as_ref().map_or("the server's log".into(), |project| format!("project {project}"));
                let pack = header.pack.as_ref().map(|it| {
                    let changes = it.closing.revision.unwrap_or(-1) - it.opening.revision.unwrap_or(-1);
                    (
                        "evidence",
                        format!(
                            "no revision of {} is missing, and the opening pins with {} give the closing pins",
                            it.environment,
                            count(changes, "change")
                        ),
                    )
                });
                let facts = [
                    (
                        "exported",
                        format!("{} by {}, from server {}", header.exported_at, header.exported_by, header.server),
                    ),
                    ("filter", all_or_none(header.filter.iter().map(|(key, value)| format!("{key} {value}")))),
                    ("head", format!("event {}, {}", header.head.sequence, header.head.hash)),
                ];
                let signers = keys
                    .iter()
                    .rev()
                    .enumerate()
                    .map(|(age, key)| (if age == 0 { "key" } else { "earlier key" }, key.clone()));
                let history = earlier
                    .iter()
                    .map(|it| ("history", format!("only extended since event {}", it.header.head.sequence)));
                let facts = table(
                    facts
                        .into_iter()
                        .chain(signers)
                        .chain(pack)
                        .chain(history)
                        .map(|(name, value)| [name.into(), value]),
                );
                let caution = if self.key.is_some() {
                    ""
                } else {
                    "Anyone can sign with a key of their own: give the one that you hold with --key."
                };
                format!(
                    "Verified {} of the {} in {log}.\n{facts}{caution}",
                    header.rows,
                    count(header.head.sequence, "event")
                )
            },
        )
    }
}
