//! One site pattern: `[scheme://]host[:port]`, where the host may be `*` or start with `*.`.

use std::borrow::Cow;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use crate::{PatternError, WebOrigin};

pub(crate) const MAX_PATTERN_BYTES: usize = 1024;

#[derive(Debug, PartialEq, Eq)]
pub struct Pattern {
    /// None for both schemes.
    https: Option<bool>,
    host: Host,
    port: Port,
}

#[derive(Debug, PartialEq, Eq)]
enum Host {
    Any,
    /// A domain and everything under it.
    Under(String),
    Exact(String),
}

#[derive(Debug, PartialEq, Eq)]
enum Port {
    Any,
    Omitted,
    Exact(u16),
}

/// An origin, parsed once for all the patterns that it is matched against.
pub(crate) struct Site<'a> {
    https: bool,
    host: Cow<'a, str>,
    port: u16,
    on_default_port: bool,
}

impl<'a> Site<'a> {
    pub(crate) fn of(origin: &'a WebOrigin) -> Self {
        let (host, port) = origin.host_and_port();
        // Normalizes two forms that are distinct origins but reach the same server: `example.com.` and
        // `[::ffff:7f00:1]`.
        let host = match bracketed_address(host).and_then(|address| address.to_ipv4_mapped()) {
            Some(address) => Cow::Owned(address.to_string()),
            None => Cow::Borrowed(host.trim_end_matches('.')),
        };
        Self { https: origin.is_https(), host, port, on_default_port: port == origin.default_port() }
    }
}

/// A pattern's specificity: by host first, then by port, then by scheme.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Specificity {
    host: usize,
    port: u8,
    scheme: bool,
}

pub(crate) struct Fit {
    pub specificity: Specificity,
    /// The pattern names no port, and the site is not on its scheme's default one.
    pub on_other_port: bool,
}

impl Pattern {
    pub(crate) fn fit(&self, site: &Site) -> Option<Fit> {
        if self.https.is_some_and(|https| https != site.https) {
            return None;
        }
        let host = match &self.host {
            Host::Any => 0,
            Host::Under(domain) => {
                let subdomain = site.host.strip_suffix(domain)?;
                (subdomain.is_empty() || subdomain.ends_with('.')).then_some(domain.len())?
            }
            Host::Exact(host) => (*host == site.host).then_some(usize::MAX)?,
        };
        let port = match self.port {
            Port::Any => 0,
            Port::Omitted => u8::from(site.on_default_port),
            Port::Exact(port) => (port == site.port).then_some(2)?,
        };
        Some(Fit {
            specificity: Specificity { host, port, scheme: self.https.is_some() },
            on_other_port: self.port == Port::Omitted && !site.on_default_port,
        })
    }
}

impl FromStr for Pattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Self, PatternError> {
        if text.len() > MAX_PATTERN_BYTES {
            return Err(PatternError::TooLong);
        }
        let text = text.trim();
        if text.is_empty() {
            return Err(PatternError::Empty);
        }
        let (https, rest) = split_scheme(text)?;
        let (authority, tail) = rest.split_at(rest.find(['/', '\\', '?', '#']).unwrap_or(rest.len()));
        if authority.contains('@') {
            return Err(PatternError::Credentials);
        }
        if text.contains(char::is_whitespace) || authority.contains([',', ';']) {
            return Err(PatternError::Several);
        }
        let (host, port) = split_port(authority)?;
        let host = parse_host(&host)?;
        refuse_tail(&text[..text.len() - tail.len()], &host, tail)?;
        let port = if host == Host::Any && port == Port::Omitted { Port::Any } else { port };
        Ok(Self { https, host, port })
    }
}

fn split_scheme(text: &str) -> Result<(Option<bool>, &str), PatternError> {
    // A `://` further on belongs to a path or a query, as in `example.com/?next=https://other.example`.
    let Some((scheme, rest)) = text.split_once(':').filter(|(scheme, _)| !scheme.contains(['/', '?', '#']))
    else {
        return Ok((None, text));
    };
    match (scheme.to_ascii_lowercase().as_str(), rest.strip_prefix("//")) {
        ("https", Some(rest)) => Ok((Some(true), rest)),
        ("http", Some(rest)) => Ok((Some(false), rest)),
        ("*", Some(rest)) => Ok((None, rest)),
        (_, Some(_)) | ("http" | "https" | "about" | "blob" | "data" | "file", None) => {
            Err(PatternError::Scheme)
        }
        (_, None) => Ok((None, text)),
    }
}

/// The port is read here because the URL parser knows no `*`, and forgets that a default port was written.
fn split_port(authority: &str) -> Result<(Cow<'_, str>, Port), PatternError> {
    if authority.parse::<Ipv6Addr>().is_ok() {
        return Ok((format!("[{authority}]").into(), Port::Omitted));
    }
    match authority.rsplit_once(':') {
        Some((host, "*")) => Ok((host.into(), Port::Any)),
        Some((host, port)) if !port.ends_with(']') => {
            let number = port.parse().map_err(|_| PatternError::Port)?;
            Ok((host.into(), Port::Exact(number)))
        }
        _ => Ok((authority.into(), Port::Omitted)),
    }
}

fn parse_host(text: &str) -> Result<Host, PatternError> {
    if text == "*" {
        return Ok(Host::Any);
    }
    let under = text.strip_prefix("*.");
    let name = under.unwrap_or(text);
    if name.contains('*') {
        return Err(PatternError::Wildcard);
    }
    if text.starts_with('.') {
        return Err(PatternError::LeadingDot(text.to_owned()));
    }
    // The added port makes the parser refuse a second one in `name`.
    let host = WebOrigin::parse(&format!("http://{name}:80/"))
        .map(|origin| Site::of(&origin).host.into_owned())
        .filter(|host| is_address(host) || host.split('.').all(is_label))
        .ok_or_else(|| PatternError::Host(text.to_owned()))?;
    match under {
        None => Ok(Host::Exact(host)),
        Some(_) if is_address(&host) => Err(PatternError::Wildcard),
        Some(_) => Ok(Host::Under(host)),
    }
}

fn refuse_tail(site: &str, host: &Host, tail: &str) -> Result<(), PatternError> {
    let tail = tail.strip_prefix('/').unwrap_or(tail);
    let part = match tail.chars().next() {
        None => return Ok(()),
        Some('?') => "query",
        Some('#') => "fragment",
        Some(_) if matches!(host, Host::Exact(host) if is_address(host)) && tail.parse::<u8>().is_ok() => {
            return Err(PatternError::AddressRange);
        }
        Some(_) => "path",
    };
    Err(PatternError::BeyondOrigin { part, site: site.to_owned() })
}

/// Stricter than the URL standard: a host with quotes or an empty label is a typo that would match nothing.
fn is_label(label: &str) -> bool {
    !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}

fn is_address(host: &str) -> bool {
    host.parse::<Ipv4Addr>().is_ok() || bracketed_address(host).is_some()
}

fn bracketed_address(host: &str) -> Option<Ipv6Addr> {
    host.strip_prefix('[')?.strip_suffix(']')?.parse().ok()
}
