//! Ways to name a version, and an environment at a moment.

use std::{fmt, str::FromStr};

use percent_encoding::percent_decode_str;

use crate::{Digest, Error, Name, Result, label::Label, time::Moment, words::shorten};

/// The word for an artifact's newest push, and therefore no environment's name.
pub const LATEST: &str = "latest";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub project: Option<Name>,
    /// Absent if it is only a digest.
    pub artifact: Option<Name>,
    selector: Selector,
}

text_type!(
    Reference,
    "`[PROJECT/]NAME[@WORD]`, a digest, or a version's URL. The word is `latest`, an environment with an optional `~N`, \
     a label, or the start of a digest or a commit; `env:`, `label:`, `b3:` or `scm:` before it says which."
);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Selector {
    /// Only the project's contents can tell which meaning it has.
    Word(String),
    Settled(Meaning),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meaning {
    Latest,
    /// What it pins or, counted back from that, what it pinned before.
    Environment(Name, u16),
    Label(Label),
    /// The first 8 or more hex digits.
    Digest(String),
    /// The first 7 or more hex digits.
    Commit(String),
}

impl Meaning {
    const PREFIXES: [&str; 4] = ["env", "label", "b3", "scm"];

    fn of(prefix: &str, word: &str) -> Option<Self> {
        let digits = |least| {
            ((least..=64).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit()))
                .then(|| word.to_lowercase())
        };
        match prefix {
            "env" => {
                let (name, back) = word.split_once('~').unwrap_or((word, "0"));
                Some(Self::Environment(name.parse().ok()?, if back.is_empty() { 1 } else { back.parse().ok()? }))
            }
            "label" => word.parse().ok().map(Self::Label),
            "b3" => digits(8).map(Self::Digest),
            "scm" => digits(7).map(Self::Commit),
            _ => None,
        }
    }

    pub fn all_of(word: &str) -> Vec<Self> {
        Self::PREFIXES.iter().filter_map(|prefix| Self::of(prefix, word)).collect()
    }
}

impl fmt::Display for Meaning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Latest => f.write_str(LATEST),
            Self::Environment(name, 0) => write!(f, "env:{name}"),
            Self::Environment(name, back) => write!(f, "env:{name}~{back}"),
            Self::Label(label) => write!(f, "label:{label}"),
            Self::Digest(digits) => write!(f, "b3:{digits}"),
            Self::Commit(digits) => write!(f, "scm:{digits}"),
        }
    }
}

impl Reference {
    /// From the two parts of a path such as `artifacts/web/versions/staging`.
    pub fn of(artifact: &Name, word: &str) -> Result<Self> {
        format!("{artifact}@{word}").parse()
    }

    pub fn settled(artifact: Name, meaning: Meaning) -> Self {
        Self { project: None, artifact: Some(artifact), selector: Selector::Settled(meaning) }
    }

    pub fn exact(artifact: Name, digest: Digest) -> Self {
        Self::settled(artifact, Meaning::Digest(digest.manifest_hash().to_string()))
    }

    /// The artifact, if it names nothing else.
    pub fn bare_name(&self) -> Option<&Name> {
        self.artifact.as_ref().filter(|_| self.selector == Selector::Settled(Meaning::Latest))
    }

    pub fn meanings(&self) -> Vec<Meaning> {
        match &self.selector {
            Selector::Word(word) => Meaning::all_of(word),
            Selector::Settled(meaning) => vec![meaning.clone()],
        }
    }

    /// As one part of a URL's path.
    pub fn for_path(&self) -> String {
        self.to_string().replace('/', "%2F")
    }

    fn read(text: &str) -> Option<Self> {
        let (project, rest) = text.split_once('/').map_or((None, text), |(project, rest)| (Some(project), rest));
        let (artifact, word) = match rest.split_once('@') {
            Some((artifact, word)) => (Some(artifact), word),
            None if rest.contains(':') => (None, rest),
            None => (Some(rest), LATEST),
        };
        let selector = match word.split_once(':') {
            Some((prefix, word)) => Selector::Settled(Meaning::of(&prefix.to_lowercase(), word)?),
            None if word.eq_ignore_ascii_case(LATEST) => Selector::Settled(Meaning::Latest),
            None => Some(Selector::Word(word.into()))
                .filter(|_| !Meaning::all_of(word).is_empty() && word == word.trim())?,
        };
        let is_whole =
            artifact.is_some() || matches!(selector, Selector::Settled(Meaning::Digest(_) | Meaning::Commit(_)));
        let [project, artifact] = [project, artifact].map(|name| name.map(str::parse).transpose().ok());
        Some(Self { project: project?, artifact: artifact?, selector }).filter(|_| is_whole)
    }

    /// Of a page or of the API. The host is not looked at.
    fn read_url(text: &str) -> Option<Self> {
        let path = text.split(['?', '#']).next()?.split_once("/projects/")?.1;
        let parts: Vec<_> =
            path.trim_end_matches('/').split('/').map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
        match &parts.iter().map(|part| &**part).collect::<Vec<_>>()[..] {
            [project, "artifacts", artifact] => Self::read(&format!("{project}/{artifact}")),
            [project, "artifacts", artifact, "versions", word, ..] => {
                Self::read(&format!("{project}/{artifact}@{word}"))
            }
            [project, "references", reference] => {
                Self::read(&format!("{project}/{reference}")).or_else(|| Self::read(reference))
            }
            _ => None,
        }
    }
}

impl FromStr for Reference {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let read = if text.contains("://") || text.starts_with('/') { Self::read_url(text) } else { Self::read(text) };
        read.ok_or_else(|| {
            // The slips of those who know git, npm or container images.
            let slips = [
                ("@@", "@"),
                ("==", "@"),
                (":", "@"),
                ("#", "@"),
                ("=", "@"),
                (" ", "@"),
                (" ", ""),
                ("^", "~"),
                ("@commit:", "@scm:"),
                ("@git:", "@scm:"),
                ("@", ""),
            ];
            let nearest =
                slips.iter().map(|(slip, right)| text.replacen(slip, right, 1)).find(|it| Self::read(it).is_some());
            let forms =
                "Write NAME, or NAME@ and an environment, a label, 8 or more digits of a digest, or 7 of a commit.";
            Error::invalid(format!("{:?} does not name a version.", shorten(&crate::address::less_secrets(text), 200)))
                .remedy(nearest.map_or(forms.into(), |nearest| format!("Did you mean {nearest}?")))
        })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.project.iter().try_for_each(|project| write!(f, "{project}/"))?;
        if let Some(name) = self.bare_name() {
            return write!(f, "{name}");
        }
        self.artifact.iter().try_for_each(|artifact| write!(f, "{artifact}@"))?;
        match &self.selector {
            Selector::Word(word) => f.write_str(word),
            Selector::Settled(meaning) => meaning.fmt(f),
        }
    }
}

/// An environment as it is now, or as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EnvironmentAt {
    pub name: Name,
    pub at: Option<Moment>,
}

text_type!(EnvironmentAt, "`ENVIRONMENT`, `ENVIRONMENT@REVISION` or `ENVIRONMENT@TIME`.");

impl From<Name> for EnvironmentAt {
    fn from(name: Name) -> Self {
        Self { name, at: None }
    }
}

impl FromStr for EnvironmentAt {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text.split_once('@') {
            Some((name, at)) => Self { name: name.parse()?, at: Some(at.parse()?) },
            None => Self { name: text.parse()?, at: None },
        })
    }
}

impl fmt::Display for EnvironmentAt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.name)?;
        self.at.iter().try_for_each(|at| write!(f, "@{at}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_keeps_each_meaning_that_it_could_have() {
        for (written, printed, meanings) in [
            ("web@Latest", "web", "latest"),
            ("web@1234E567", "web@1234E567", "env:1234E567 b3:1234e567 scm:1234e567"),
            ("web@1.4.2", "web@1.4.2", "env:1.4.2 label:1.4.2"),
            ("shop/web@staging~", "shop/web@staging~", "env:staging~1"),
            ("web@LABEL:1.0+b", "web@label:1.0+b", "label:1.0+b"),
            (" b3:94DED503 ", "b3:94ded503", "b3:94ded503"),
            ("https://pinion.example/projects/shop/artifacts/web?q=x", "shop/web", "latest"),
            (
                "/api/v1/projects/shop/artifacts/web/versions/b3%3A94ded503/files/a/b",
                "shop/web@b3:94ded503",
                "b3:94ded503",
            ),
            ("http://localhost/api/v1/projects/shop/references/web@qa", "shop/web@qa", "env:qa"),
        ] {
            let reference: Reference = written.parse().unwrap();
            let found: Vec<_> = reference.meanings().iter().map(Meaning::to_string).collect();
            assert_eq!((reference.to_string(), found.join(" ")), (printed.into(), meanings.into()));
        }
    }

    #[test]
    fn a_refusal_quotes_the_text_and_shows_the_nearest_form() {
        for (written, shown) in [
            ("web:1.4", "Did you mean web@1.4?"),
            ("web@staging^", "Did you mean web@staging~?"),
            ("web@", "Did you mean web?"),
            ("web@commit:abcdef1", "Did you mean web@scm:abcdef1?"),
            ("web@b3:12", "8 or more digits"),
            ("a/b/c", "Write NAME"),
        ] {
            let refusal = written.parse::<Reference>().unwrap_err().to_string();
            assert!(refusal.contains(written) && refusal.contains(shown), "{refusal}");
        }
    }

    #[test]
    fn whatever_is_read_prints_as_text_that_reads_the_same() {
        let pieces = [
            "web", "shop/", "@", "@", "latest", "env:", "label:", "b3:", "scm:", "1.2", "abcd1234", "~", "3", "-rc",
            "+b", " ",
        ];
        let (mut random, mut read) = (fastrand::Rng::with_seed(5), 0);
        for _ in 0..50_000 {
            let text: String = (0..random.usize(1..7)).map(|_| random.choice(pieces).unwrap()).collect();
            let Ok(reference) = text.parse::<Reference>() else { continue };
            assert_eq!(reference.to_string().parse::<Reference>().unwrap(), reference, "{text}");
            read += 1;
        }
        assert!(read > 3000, "{read}");
    }
}
