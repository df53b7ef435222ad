//! Tickets: what a reason must name, and where that leads.

use std::{fmt, ops::Range};

use regex_lite::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Error, Result, words::web_address};

const PLACEHOLDER: &str = "{}";
const MAX_PATTERN: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Ticket {
    /// A regular expression, such as `OPS-\d+`.
    pub pattern: String,
    /// Where a ticket leads. `{}` stands for the pattern's first group or, if it has none, for all that it matched.
    pub url: Option<String>,
}

impl Ticket {
    fn regex(&self) -> Result<Regex> {
        let regex = RegexBuilder::new(&self.pattern).size_limit(64 << 10).build().map_err(|cause| cause.to_string());
        let checked = regex.and_then(|regex| match regex.is_match("") || self.pattern.len() > MAX_PATTERN {
            true => Err(format!("it fits an empty reason, or is over {MAX_PATTERN} characters")),
            false => Ok(regex),
        });
        checked.map_err(|cause| {
            Error::invalid(format!("The ticket pattern cannot be used: {cause}."))
                .remedy(r"Give a regular expression, such as OPS-\d+.")
        })
    }

    pub(super) fn validate(&self) -> Result<()> {
        self.regex()?;
        match &self.url {
            Some(url) if !url.contains(PLACEHOLDER) => {
                Err(Error::invalid("The ticket link has no place for the ticket.")
                    .remedy("Write it like https://tracker.example/{}."))
            }
            Some(url) => web_address("ticket link", &url.replace(PLACEHOLDER, "1")).map(drop),
            None => Ok(()),
        }
    }

    /// Where `reason` names tickets, each with its link.
    pub fn find(&self, reason: &str) -> Vec<(Range<usize>, Option<String>)> {
        let Ok(regex) = self.regex() else { return Vec::new() };
        let tickets = regex.captures_iter(reason).filter_map(|groups| {
            let whole = groups.get(0).filter(|it| !it.is_empty())?;
            let id = crate::words::url_part(groups.get(1).unwrap_or(whole).as_str());
            Some((whole.range(), self.url.as_ref().map(|url| url.trim().replace(PLACEHOLDER, &id))))
        });
        tickets.collect()
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.pattern)?;
        self.url.iter().try_for_each(|url| write!(f, " at {url}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticket(pattern: &str, url: &str) -> Ticket {
        Ticket { pattern: pattern.into(), url: Some(url.into()) }
    }

    #[test]
    fn a_ticket_becomes_a_link_and_its_text_stays_text() {
        let found = ticket(r"#(\S+)", "https://tracker.example/{}").find("See #12 and #a/../b");
        let links: Vec<_> = found.iter().map(|(_, link)| link.as_deref().unwrap()).collect();
        assert_eq!(
            (found[0].0.clone(), links),
            (4..7, vec!["https://tracker.example/12", "https://tracker.example/a%2F..%2Fb"])
        );
    }

    #[test]
    fn a_pattern_or_link_that_cannot_work_is_refused() {
        for (pattern, url) in [
            ("(", "https://a.example/{}"),
            (r"\d*", "https://a.example/{}"),
            ("a", "javascript:{}"),
            ("a", "https://a.example"),
        ] {
            assert!(ticket(pattern, url).validate().is_err(), "{pattern} {url}");
        }
    }
}
