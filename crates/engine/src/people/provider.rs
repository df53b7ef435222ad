//! The calls to an OpenID Connect provider: the code flow, with PKCE.

use std::time::Duration;

use openidconnect::{
    AdditionalClaims, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IdToken, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge,
    PkceCodeVerifier, RedirectUrl, Scope, TokenResponse, UserInfoClaims,
    core::{
        CoreAuthenticationFlow, CoreClient, CoreGenderClaim, CoreJweContentEncryptionAlgorithm,
        CoreJwsSigningAlgorithm, CoreProviderMetadata,
    },
};
use pinion_model::{Code, Error, Result, Time, time::MINUTE};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::GroupGrant;

const TIMEOUT: Duration = Duration::from_secs(15);
const SIGN_IN_WITHIN: i64 = 15 * MINUTE;

#[derive(Clone)]
pub struct Provider {
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<String>,
    /// Beside `openid`.
    pub scopes: Vec<String>,
    /// The claim that lists a person's groups.
    pub groups_claim: String,
    pub groups: Vec<GroupGrant>,
}

/// What the browser's session holds while its person is at the provider.
#[derive(Serialize, Deserialize)]
pub struct PendingSignIn {
    state: String,
    nonce: String,
    verifier: String,
    return_to: String,
    began: Time,
}

/// What the provider vouches for.
pub(super) struct Claims(pub Value);

#[derive(Debug, Serialize, Deserialize)]
struct OtherClaims {
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl AdditionalClaims for OtherClaims {}

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;
type Token = IdToken<OtherClaims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm>;

async fn call(request: HttpRequest) -> Result<HttpResponse, reqwest::Error> {
    let answer = crate::http_client().timeout(TIMEOUT).build()?.execute(request.try_into()?).await?;
    let mut response = HttpResponse::default();
    (*response.status_mut(), *response.headers_mut()) = (answer.status(), answer.headers().clone());
    *response.body_mut() = answer.bytes().await?.into();
    Ok(response)
}

fn failed(cause: impl std::error::Error) -> Error {
    Error::new(
        Code::Unavailable,
        format!("The sign-in at the identity provider failed: {}.", crate::root_cause(&cause)),
    )
    .remedy("Try again, or have the server's settings for it checked.")
}

impl Provider {
    /// Looked up for each sign-in, so the provider may rotate its keys, and be down when the server starts.
    async fn client(&self, return_to: &str) -> Result<Client> {
        let metadata =
            CoreProviderMetadata::discover_async(IssuerUrl::new(self.issuer.clone()).map_err(failed)?, &call)
                .await
                .map_err(failed)?;
        let (id, secret) = (ClientId::new(self.client_id.clone()), self.client_secret.clone().map(ClientSecret::new));
        Ok(CoreClient::from_provider_metadata(metadata, id, secret)
            .set_redirect_uri(RedirectUrl::new(return_to.into()).map_err(failed)?))
    }

    /// Answers where to send the browser.
    pub async fn begin(&self, return_to: String, now: Time) -> Result<(String, PendingSignIn)> {
        let (client, (challenge, verifier)) = (self.client(&return_to).await?, PkceCodeChallenge::new_random_sha256());
        let request =
            client.authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random);
        let (url, state, nonce) =
            request.add_scopes(self.scopes.iter().cloned().map(Scope::new)).set_pkce_challenge(challenge).url();
        let (state, nonce, verifier) = (state.into_secret(), nonce.secret().clone(), verifier.into_secret());
        Ok((url.into(), PendingSignIn { state, nonce, verifier, return_to, began: now }))
    }

    pub(super) async fn finish(&self, pending: PendingSignIn, state: &str, code: &str, now: Time) -> Result<Claims> {
        if state != pending.state || now > pending.began.plus(SIGN_IN_WITHIN) {
            return Err(
                Error::invalid("This sign-in began in another browser, or too long ago.").remedy("Start again.")
            );
        }
        let client = self.client(&pending.return_to).await?;
        let exchange = client.exchange_code(AuthorizationCode::new(code.into())).map_err(failed)?;
        let tokens = exchange
            .set_pkce_verifier(PkceCodeVerifier::new(pending.verifier))
            .request_async(&call)
            .await
            .map_err(failed)?;
        let token: Token = tokens.id_token().map(ToString::to_string).unwrap_or_default().parse().map_err(failed)?;
        let verified = token.claims(&client.id_token_verifier(), &Nonce::new(pending.nonce)).map_err(failed)?;
        let mut claims = json!(verified);
        // Many providers keep names and groups out of the ID token.
        let lacks = |name: &str| claims[name].is_null();
        if (lacks("preferred_username") || lacks(&self.groups_claim))
            && let Ok(request) = client.user_info(tokens.access_token().clone(), Some(verified.subject().clone()))
        {
            let more: UserInfoClaims<OtherClaims, CoreGenderClaim> =
                request.request_async(&call).await.map_err(failed)?;
            for (name, value) in
                json!(more).as_object().into_iter().flatten().filter(|(name, _)| json!(verified)[name].is_null())
            {
                claims[name] = value.clone();
            }
        }
        Ok(Claims(claims))
    }
}
