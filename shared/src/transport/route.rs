//! Which part of the service a method and path ask for.

use http::Request;

use crate::{
    commands::{self, CATALOG, Entry, Spec},
    domain::{Code, Result},
};

pub(super) const HEALTH: &str = "/health";
pub(super) const OPENAPI: &str = "/openapi.json";
pub(super) const RPC: &str = "/rpc";

#[derive(Clone, Copy)]
pub enum Route {
    Command(&'static Entry),
    Rpc,
    /// What needs no key. Deployed, its function also answers for paths that match nothing.
    Public,
}

impl Route {
    pub fn all() -> impl Iterator<Item = Route> {
        CATALOG.iter().map(Route::Command).chain([Route::Rpc, Route::Public])
    }

    pub fn named(name: &str) -> Option<Route> {
        commands::find(name)
            .map(Route::Command)
            .or([Route::Rpc, Route::Public].into_iter().find(|route| route.name() == name))
    }

    pub fn name(self) -> &'static str {
        match self {
            Route::Command(entry) => entry.spec.name,
            Route::Rpc => "rpc",
            Route::Public => "public",
        }
    }

    /// The method that this route takes at `path`, if it is there.
    fn method_at(self, path: &str) -> Option<&'static str> {
        match self {
            Route::Command(entry) => fits(entry.spec.path, path).then(|| entry.spec.method.as_str()),
            Route::Rpc => (path == RPC).then_some("POST"),
            Route::Public => [HEALTH, OPENAPI].contains(&path).then_some("GET"),
        }
    }

    pub(super) fn of<Body>(request: &Request<Body>, only: Option<Route>) -> Result<Route> {
        let (method, path) = (request.method().as_str(), request.uri().path());
        let served = Route::all().filter(|route| only.is_none_or(|only| only.name() == route.name()));
        if let Some(route) = served.into_iter().find(|route| route.method_at(path) == Some(method)) {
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
    let mut given = path.split('/');
    let matches = |wanted| {
        given.next().is_some_and(|part| part == wanted || (Spec::field_in(wanted).is_some() && !part.is_empty()))
    };
    pattern.split('/').all(matches) && given.next().is_none()
}
