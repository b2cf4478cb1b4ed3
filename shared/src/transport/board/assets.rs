//! The files that pages load. They are compiled in, so nothing comes from anywhere else.

use std::sync::LazyLock;

use super::visit::link;
use crate::domain::digest;

pub struct Asset {
    name: &'static str,
    pub content: &'static str,
}

macro_rules! assets {
    ($($name:literal),+) => { [$(Asset { name: $name, content: include_str!(concat!("assets/", $name)) }),+] };
}

/// Scripts run in this order.
static ASSETS: [Asset; 9] = assets!(
    "board.css",
    "icon.svg",
    "idiomorph/idiomorph.min.js",
    "times.js",
    "graph.js",
    "live.js",
    "forms.js",
    "diff.js",
    "notify.js"
);

pub fn named(name: &str) -> Option<&'static Asset> {
    ASSETS.iter().find(|asset| asset.name == name)
}

pub fn address(name: &str) -> String {
    static VERSION: LazyLock<String> = LazyLock::new(|| digest(String::from_iter(ASSETS.iter().map(|it| it.content))));
    link(&[("asset", name), ("v", &VERSION)])
}

/// Each script's address, and whether it is a module. The library is not.
pub fn scripts() -> impl Iterator<Item = (String, bool)> {
    let scripts = ASSETS.iter().filter(|asset| asset.name.ends_with(".js"));
    scripts.map(|asset| (address(asset.name), !asset.name.starts_with("idiomorph")))
}

impl Asset {
    pub fn content_type(&self) -> &'static str {
        match self.name.rsplit('.').next() {
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/javascript; charset=utf-8",
        }
    }
}
