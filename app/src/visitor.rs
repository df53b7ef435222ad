//! Who is looking at a page or posting a form.

use axum::{
    extract::FromRequestParts,
    http::{Method, header, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use pinion_engine::{Actor, Engine};
use pinion_model::{Code, Error, Name, Result};
use serde::{Deserialize, Serialize};
use tower_sessions::Session;

use crate::{
    pages::Failure,
    paths,
    routes::{App, Site},
};

pub const USER: &str = "user";
const FLASH: &str = "flash";
const PROJECT: &str = "project";
const SIGNING_IN: &str = "signing_in";

/// What a form has to say on the next page. It travels in the session, where no link can forge it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Flash {
    pub text: String,
    pub is_error: bool,
    /// What had been typed into the form, so that a refusal does not lose it.
    pub typed: Option<String>,
}

impl Flash {
    pub fn of_error(error: Error, typed: Option<String>) -> Self {
        Self { text: pinion_engine::for_outsiders(error).to_string(), is_error: true, typed }
    }
}

/// Where the sender of a request reaches the server.
pub fn origin(site: &crate::Site, headers: &axum::http::HeaderMap) -> String {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or("localhost");
    site.public_origin.clone().unwrap_or_else(|| format!("{}://{host}", if site.is_https { "https" } else { "http" }))
}

/// Anyone, signed in or not.
#[derive(Clone)]
pub struct Guest {
    pub engine: Engine,
    pub site: Site,
    session: Session,
    /// The path and query that was asked for.
    pub url: String,
    /// Where this browser reaches the server, without a closing slash.
    pub origin: String,
}

impl FromRequestParts<App> for Guest {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Failure> {
        let session = parts
            .extensions
            .get::<Session>()
            .cloned()
            .ok_or_else(|| Error::internal("the session layer is missing"))?;
        let origin = origin(&app.site, &parts.headers);
        let url = parts.uri.path_and_query().map_or(paths::HOME, |it| it.as_str()).into();
        Ok(Self { engine: app.engine.clone(), site: app.site.clone(), session, url, origin })
    }
}

impl Guest {
    pub async fn actor(&self) -> Result<Actor> {
        match self.session.get::<Name>(USER).await.map_err(Error::internal)? {
            Some(name) => self.engine.actor_of_session(&name).await,
            None => Err(Error::new(Code::Unauthenticated, "You are not signed in.")),
        }
    }

    /// Always under a new id, so that an id planted before the sign-in is worth nothing after it.
    pub async fn start_session(&self, name: &Name) -> Result<()> {
        self.end_session().await?;
        self.session.cycle_id().await.map_err(Error::internal)?;
        self.session.insert(USER, name).await.map_err(Error::internal)
    }

    pub async fn end_session(&self) -> Result<()> {
        self.session.flush().await.map_err(Error::internal)
    }

    pub async fn set_flash(&self, flash: Flash) -> Result<()> {
        self.session.insert(FLASH, flash).await.map_err(Error::internal)
    }

    /// Looks first, because removing marks the session for saving even if nothing was there.
    pub async fn take_flash(&self) -> Result<Option<Flash>> {
        match self.session.get_value(FLASH).await.map_err(Error::internal)? {
            Some(_) => self.session.remove(FLASH).await.map_err(Error::internal),
            None => Ok(None),
        }
    }

    pub async fn keep_for_return(&self, sign_in: &impl Serialize) -> Result<()> {
        self.session.insert(SIGNING_IN, sign_in).await.map_err(Error::internal)
    }

    /// What was kept can be taken once.
    pub async fn take_on_return<T: serde::de::DeserializeOwned>(&self) -> Result<Option<T>> {
        self.session.remove(SIGNING_IN).await.map_err(Error::internal)
    }

    /// Pages outside any project keep the header of the one that was looked at last.
    pub async fn last_project(&self) -> Result<Option<Name>> {
        self.session.get(PROJECT).await.map_err(Error::internal)
    }

    pub async fn remember_project(&self, project: &Name) -> Result<()> {
        self.session.insert(PROJECT, project).await.map_err(Error::internal)
    }
}

/// Someone who is signed in. Anyone else is sent to sign in, and then back.
#[derive(Clone)]
pub struct Visitor {
    guest: Guest,
    pub actor: Actor,
    pub flash: Option<Flash>,
    /// An event of the project that is no newer than anything that the page then reads, so that its island misses none.
    pub recent_event: i64,
}

impl std::ops::Deref for Visitor {
    type Target = Guest;

    fn deref(&self) -> &Guest {
        &self.guest
    }
}

impl Visitor {
    pub fn typed(&self) -> Option<String> {
        self.flash.as_ref()?.typed.clone()
    }

    /// The fields of a refused form that kept them all.
    pub fn typed_fields<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&self.typed()?).ok()
    }
}

impl FromRequestParts<App> for Visitor {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Response> {
        let guest = Guest::from_request_parts(parts, app).await.map_err(IntoResponse::into_response)?;
        let project =
            parts.uri.path().strip_prefix("/projects/").and_then(|rest| rest.split('/').next()).unwrap_or_default();
        let signed_in = async {
            Ok::<_, Error>((guest.actor().await?, guest.take_flash().await?, app.engine.recent_event(project).await?))
        };
        match signed_in.await {
            Ok((actor, flash, recent_event)) => Ok(Self { guest, actor, flash, recent_event }),
            Err(error) if error.code == Code::Unauthenticated => {
                let next = (parts.method == Method::GET && guest.url != paths::HOME).then_some(("next", &guest.url));
                Err(Redirect::to(&paths::with_query(paths::SIGN_IN, next)).into_response())
            }
            Err(error) => Err(Failure(error).into_response()),
        }
    }
}
