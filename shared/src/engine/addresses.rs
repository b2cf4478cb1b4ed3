//! Where a webhook may be sent: only to the public internet, unless the operator says otherwise.

use std::{
    net::{IpAddr, SocketAddr},
    sync::LazyLock,
};

use http_acl::HttpAcl;
use url::{Host, Url};

#[derive(Clone, Copy, Debug, Default)]
pub struct AddressGuard {
    pub allows_private: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Unreachable {
    #[error("must be an http or https URL")]
    NotHttp,
    #[error("leads to {0}, which is not a public address; the operator can set CHORUS_WEBHOOK_ALLOW_PRIVATE=true")]
    Private(IpAddr),
    #[error("has a host that doesn't resolve: {0}")]
    Unresolved(#[from] std::io::Error),
}

fn is_public(address: IpAddr) -> bool {
    static GLOBAL: LazyLock<HttpAcl> = LazyLock::new(|| HttpAcl::builder().ip_acl_default(true).build());
    let is_site_local = matches!(address, IpAddr::V6(address) if address.segments()[0] & 0xffc0 == 0xfec0);
    GLOBAL.is_ip_allowed(&address).is_allowed() && !address.is_multicast() && !is_site_local
}

impl AddressGuard {
    fn admit(self, address: IpAddr) -> Result<(), Unreachable> {
        if self.allows_private || is_public(address) { Ok(()) } else { Err(Unreachable::Private(address)) }
    }

    /// Checks a host that is given as an address, since no resolver will see that one.
    pub fn parse(self, url: &str) -> Result<Url, Unreachable> {
        let url =
            Url::parse(url).ok().filter(|url| ["http", "https"].contains(&url.scheme())).ok_or(Unreachable::NotHttp)?;
        match url.host() {
            Some(Host::Ipv4(address)) => self.admit(address.into())?,
            Some(Host::Ipv6(address)) => self.admit(address.into())?,
            Some(Host::Domain(_)) | None => {}
        }
        Ok(url)
    }

    /// One private address among a name's refuses them all.
    pub async fn resolve(self, host: &str) -> Result<Vec<SocketAddr>, Unreachable> {
        let addresses: Vec<_> = tokio::net::lookup_host((host, 0)).await?.collect();
        addresses.iter().try_for_each(|address| self.admit(address.ip()))?;
        Ok(addresses)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_addresses_pass_however_they_are_spelt() {
        let verdict = |host: &str| AddressGuard::default().parse(&format!("http://{host}/hook"));
        let private = "127.0.0.1 127.1 2130706433 0x7f.1 0177.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 172.31.255.255 \
            192.168.1.1 \
            169.254.0.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255 example.com@127.0.0.1 [::1] [::] [fe80::1] \
            [fd00::1] \
            [fec0::1] [ff02::1] [::ffff:10.0.0.1] [64:ff9b::a00:1] [2002:7f00:1::]";
        for host in private.split(' ') {
            assert!(matches!(verdict(host), Err(Unreachable::Private(_))), "{host}");
        }
        for host in ["172.32.0.1", "100.128.0.1", "11.0.0.1", "[2a00::1]", "example.com"] {
            assert!(verdict(host).is_ok(), "{host}");
        }
        for url in ["file:///etc/hosts", "ftp://example.com", "example.com/hook", "http://"] {
            assert!(matches!(AddressGuard { allows_private: true }.parse(url), Err(Unreachable::NotHttp)), "{url}");
        }
    }
}
