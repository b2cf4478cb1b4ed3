//! Which part of the service a method and path ask for.

use http::Request;

use crate::{
    catalog::{CATALOG, Entry},
    contract::Spec,
    domain::{Code, Result},
};

/// As API Gateway spells it.
const ANY_METHOD: &str = "ANY";
pub(super) const HEALTH: &str = "/health";
pub(super) const OPENAPI: &str = "/openapi.json";
/// These two lead to the board.
pub(super) const ROOT: &str = "/";
pub(super) const BOARD_FOLDER: &str = "/board/";
pub(super) const STREAM: &str = "/signals/stream";

#[derive(Clone, Copy)]
pub enum Route {
    Command(&'static Entry),
    Rpc,
    Stream,
    Mcp,
    Github,
    Board,
    /// What needs no key. Deployed, its function also answers for paths that match nothing.
    Public,
}

impl Route {
    pub fn all() -> impl Iterator<Item = Route> {
        CATALOG.iter().filter(|entry| entry.spec.preset().is_none()).map(Route::Command).chain([
            Route::Rpc,
            Route::Stream,
            Route::Mcp,
            Route::Github,
            Route::Board,
            Route::Public,
        ])
    }

    pub fn named(name: &str) -> Option<Route> {
        Route::all().find(|route| route.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Route::Command(entry) => entry.spec.name,
            Route::Rpc => "rpc",
            Route::Stream => "stream",
            Route::Mcp => "mcp",
            Route::Board => "board",
            Route::Github => "github",
            Route::Public => "public",
        }
    }

    /// None for the route that takes whatever the others don't.
    pub fn method_and_path(self) -> Option<(&'static str, &'static str)> {
        match self {
            Route::Command(entry) => Some((entry.spec.method.as_str(), entry.spec.path)),
            Route::Rpc => Some(("POST", "/rpc")),
            Route::Stream => Some(("GET", STREAM)),
            Route::Mcp => Some(("POST", "/mcp")),
            Route::Github => Some(("POST", "/integrations/github")),
            Route::Board => Some((ANY_METHOD, "/board")),
            Route::Public => None,
        }
    }

    /// The method that this route takes at `path`, if it is there.
    fn method_at(self, path: &str) -> Option<&'static str> {
        match self.method_and_path() {
            Some((method, pattern)) => fits(pattern, path).then_some(method),
            None => [HEALTH, OPENAPI, ROOT, BOARD_FOLDER].contains(&path).then_some("GET"),
        }
    }

    pub(super) fn of<Body>(request: &Request<Body>, only: Option<Route>) -> Result<Route> {
        let (method, path) = (request.method().as_str(), request.uri().path());
        let served = Route::all().filter(|route| only.is_none_or(|only| only.name() == route.name()));
        // As at the gateway, `/signals/list` wins over `/signals/{signal_id}`.
        let has_fields = |route: &Route| matches!(route, Route::Command(entry) if entry.spec.path.contains('{'));
        if let Some(route) = served
            .filter(|route| route.method_at(path).is_some_and(|taken| taken == method || taken == ANY_METHOD))
            .min_by_key(has_fields)
        {
            return Ok(route);
        }
        let allowed: Vec<_> =
            Route::all().filter_map(|route| route.method_at(path)).filter(|other| *other != method).collect();
        Err(match allowed.join(", ") {
            none if none.is_empty() => {
                Code::RouteNotFound.because("no command has this path; `/openapi.json` lists them")
            }
            allowed => Code::MethodNotAllowed.because(format!("this path takes {allowed}")).with("allow", allowed),
        })
    }
}

fn fits(pattern: &str, path: &str) -> bool {
    // Nearly every route is ruled out by its first letters.
    if pattern.as_bytes().get(..4) != path.as_bytes().get(..4) {
        return false;
    }
    let mut given = path.split('/');
    let matches = |wanted| {
        given.next().is_some_and(|part| part == wanted || (Spec::field_in(wanted).is_some() && !part.is_empty()))
    };
    pattern.split('/').all(matches) && given.next().is_none()
}
