//! The options that name an OpenID Connect provider.

use clap::Args;
use pinion_engine::{GroupGrant, Provider};
use pinion_model::{Error, Result, words::web_address};

/// Never an option, because other users can read those.
const SECRET_VARIABLE: &str = "PINION_OIDC_CLIENT_SECRET";

#[derive(Args)]
#[command(next_help_heading = "Single sign-on")]
pub struct SingleSignOn {
    /// The OpenID Connect provider's issuer. The client's secret is read from PINION_OIDC_CLIENT_SECRET
    #[arg(long, value_name = "URL", env = "PINION_OIDC_ISSUER", requires = "oidc_client_id")]
    oidc_issuer: Option<String>,
    /// The id of Pinion's client there
    #[arg(long, value_name = "ID", env = "PINION_OIDC_CLIENT_ID", requires = "oidc_issuer")]
    oidc_client_id: Option<String>,
    /// Give the members of a group a role; part several with ;
    #[arg(
        long,
        value_name = "GROUP=ROLE[:PROJECT[/ENV]]",
        env = "PINION_OIDC_GROUPS",
        value_delimiter = ';',
        requires = "oidc_issuer"
    )]
    oidc_group: Vec<GroupGrant>,
    /// The claim that lists a person's groups
    #[arg(long, value_name = "NAME", env = "PINION_OIDC_GROUPS_CLAIM", default_value = "groups")]
    oidc_groups_claim: String,
    /// The scopes to ask for beside openid; some providers need groups too
    #[arg(
        long,
        value_name = "SCOPES",
        env = "PINION_OIDC_SCOPES",
        value_delimiter = ',',
        default_value = "profile,email"
    )]
    oidc_scopes: Vec<String>,
}

impl SingleSignOn {
    pub fn provider(self) -> Result<Option<Provider>> {
        let Some((issuer, client_id)) = self.oidc_issuer.zip(self.oidc_client_id) else { return Ok(None) };
        let url = web_address("issuer", &issuer)?;
        if url.scheme() != "https" && !matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            return Err(Error::invalid("The issuer is not reached over HTTPS, so anyone on the way could sign in.")
                .remedy("Give its https:// address."));
        }
        let client_secret =
            std::env::var(SECRET_VARIABLE).ok().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
        let (scopes, groups_claim, groups) = (self.oidc_scopes, self.oidc_groups_claim, self.oidc_group);
        Ok(Some(Provider { issuer: issuer.trim().into(), client_id, client_secret, scopes, groups_claim, groups }))
    }
}
