//! To the identity provider, and back from it.

use axum::{
    extract::Query,
    http::HeaderMap,
    response::{IntoResponse, Redirect},
};
use pinion_engine::{PendingSignIn, Provider};
use pinion_model::{Code, Error, Result, words::shorten};
use serde::{Deserialize, Serialize};

use super::Page;
use crate::{
    paths,
    routes::is_from_own_page,
    visitor::{Flash, Guest},
};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Purpose {
    next: String,
    /// To link the identity to the account that is signed in.
    link: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Answer {
    state: String,
    code: Option<String>,
    error: String,
}

fn provider(guest: &Guest) -> Result<&Provider> {
    guest
        .site
        .provider
        .as_deref()
        .ok_or_else(|| Error::not_found("This server has no single sign-on.").remedy("Sign in with a password."))
}

async fn go(guest: &Guest, to: Result<String>) -> Page {
    let to = match to {
        Ok(to) => to,
        Err(error) => {
            guest.set_flash(Flash::of_error(error, None)).await?;
            if guest.actor().await.is_ok() { paths::ACCOUNT } else { paths::SIGN_IN }.into()
        }
    };
    Ok(Redirect::to(&to).into_response())
}

/// A link and not a form, because the pages' policy lets no form lead to another site.
pub async fn leave(guest: Guest, Query(purpose): Query<Purpose>, headers: HeaderMap) -> Page {
    let to_provider = async {
        // Otherwise another site could tie an account to an identity that it had signed this browser in with.
        if purpose.link && !is_from_own_page(&headers, &guest.site) {
            return Err(Error::new(Code::Forbidden, "An account is linked only from its own settings."));
        }
        let (url, pending) =
            provider(&guest)?.begin(format!("{}{}", guest.origin, paths::FROM_PROVIDER), guest.engine.now()).await?;
        guest.keep_for_return(&(pending, purpose)).await.map(|()| url)
    };
    go(&guest, to_provider.await).await
}

pub async fn come_back(guest: Guest, Query(answer): Query<Answer>) -> Page {
    let signed_in = async {
        let kept = guest.take_on_return::<(PendingSignIn, Purpose)>().await?;
        let (pending, purpose) =
            kept.ok_or_else(|| Error::invalid("No sign-in was begun in this browser.").remedy("Start again."))?;
        // Anyone can put text into this URL, so only a word of it is repeated.
        let word =
            shorten(answer.error.split(|c: char| !c.is_ascii_lowercase() && c != '_').next().unwrap_or_default(), 40);
        let code = answer.code.ok_or_else(|| {
            Error::new(Code::Forbidden, format!("The identity provider did not sign you in ({word})."))
        })?;
        let linking = if purpose.link { Some(guest.actor().await?) } else { None };
        let name =
            guest.engine.sign_in_with(provider(&guest)?, pending, &answer.state, &code, linking.as_ref()).await?;
        guest.start_session(&name).await?;
        if purpose.link {
            guest.set_flash(Flash { text: "Your account is linked.".into(), ..Flash::default() }).await?;
        }
        Ok(if purpose.link { paths::ACCOUNT } else { paths::local(&purpose.next) }.into())
    };
    go(&guest, signed_in.await).await
}
