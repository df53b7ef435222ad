//! Where a webhook may be sent. An admin must not be able to make the server call into its own network.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    time::Duration,
};

use pinion_model::{Error, Result};
use url::{Host, Url};

pub const TIMEOUT: Duration = Duration::from_secs(15);

/// Whether it is none of the special-purpose addresses that IANA lists as not globally reachable.
fn is_public(address: IpAddr) -> bool {
    let embedded = |high: u16, low: u16| is_public(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into());
    match address.to_canonical() {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..128, ..]
                | [169, 254, ..]
                | [172, 16..32, ..]
                | [192, 168, ..]
                | [192, 0, 0 | 2, _]
                | [198, 18 | 19, ..]
                | [198, 51, 100, _]
                | [203, 0, 113, _]
        ),
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 lead to the IPv4 address within them.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => embedded(high, low),
            [0x2001, ..0x200 | 0xdb8, ..] => false,
            [first, ..] => (0x2000..0x3fff).contains(&first),
        },
    }
}

fn check(url: &Url, addresses: impl IntoIterator<Item = IpAddr>, allowed: &[String]) -> Result<()> {
    let host = url.host_str().unwrap_or_default();
    let bare = |host: &str| host.trim().trim_matches(['[', ']']).to_lowercase();
    if allowed.iter().any(|it| bare(it) == bare(host)) || addresses.into_iter().all(is_public) {
        return Ok(());
    }
    Err(Error::invalid(format!("{host} is a private or link-local address."))
        .remedy(format!("Whoever runs the server can allow it, with --allow-webhook-host {host}.")))
}

/// What can be told without looking the name up.
pub fn check_host(url: &Url, allowed: &[String]) -> Result<()> {
    let address = match url.host() {
        Some(Host::Ipv4(address)) => Some(address.into()),
        Some(Host::Ipv6(address)) => Some(address.into()),
        Some(Host::Domain(name)) => {
            (name.trim_end_matches('.').rsplit('.').next() == Some("localhost")).then_some(Ipv4Addr::LOCALHOST.into())
        }
        None => None,
    };
    check(url, address, allowed)
}

/// It connects only to the addresses that were checked, so a second answer from DNS cannot lead it elsewhere.
pub async fn client(url: &Url, allowed: &[String]) -> Result<reqwest::Client> {
    let target = url.clone();
    let look_up = move || target.socket_addrs(|| None).map_err(|_| Error::invalid("Its host was not found."));
    let addresses: Vec<SocketAddr> = crate::blocking(look_up).await?;
    check(url, addresses.iter().map(SocketAddr::ip), allowed)?;
    let client = crate::http_client()
        .no_proxy()
        .timeout(TIMEOUT)
        .resolve_to_addrs(url.host_str().unwrap_or_default(), &addresses);
    client.build().map_err(Error::internal)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn may_go_to(host: &str, allowed: &[&str]) -> bool {
        check_host(
            &format!("http://{host}/").parse().unwrap(),
            &allowed.iter().map(|it| it.to_string()).collect::<Vec<_>>(),
        )
        .is_ok()
    }

    #[test]
    fn private_addresses_are_refused_however_they_are_spelt() {
        let hosts = "localhost a.LOCALHOST. 127.0.0.1 127.1 2130706433 0x7f.1 0.0.0.0 10.1.2.3 172.31.0.1 192.168.0.1 \
            169.254.0.1 100.64.0.1 224.0.0.1 [::1] [::] [fe80::1] [fd00::1] [ff02::1] [::ffff:10.0.0.1] \
            [64:ff9b::a00:1] [2002:a00:1::] [2001::1]";
        assert_eq!(hosts.split(' ').filter(|host| may_go_to(host, &[])).collect::<Vec<_>>(), [""; 0]);
        assert!(
            ["hooks.example", "172.32.0.1", "100.128.0.1", "[2a00::1]", "[64:ff9b::b00:1]"]
                .iter()
                .all(|host| may_go_to(host, &[]))
        );
    }

    #[test]
    fn the_operator_allows_one_host_at_a_time() {
        assert!(
            may_go_to("10.1.2.3", &["10.1.2.3"])
                && may_go_to("[::1]", &["::1"])
                && !may_go_to("10.1.2.4", &["10.1.2.3"])
        );
    }

    #[test]
    fn a_name_is_refused_if_any_of_its_addresses_is_private() {
        let (url, addresses) =
            ("https://chat.example".parse().unwrap(), ["11.0.0.1", "10.0.0.1"].map(|it| it.parse().unwrap()));
        assert!(check(&url, addresses, &[]).is_err() && check(&url, addresses, &["Chat.Example".into()]).is_ok());
    }
}
