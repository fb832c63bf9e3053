//! Parses a reported URL into the origin that a tab is on.

use std::fmt;

use ada_url::Url;

/// Twice the longest URL that Chromium loads. Anything longer counts as unparseable.
const MAX_URL_BYTES: usize = 4 << 20;
const BLANK_URL: &str = "about:blank";
const UNPARSEABLE: &str = "(unparseable URL)";

/// An http(s) origin, held as its WHATWG serialization.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WebOrigin(String);

impl WebOrigin {
    pub(crate) fn parse(url: &str) -> Option<Self> {
        Self::of(&parse_url(url)?)
    }

    fn of(url: &Url) -> Option<Self> {
        let serialized = url.origin();
        (serialized.starts_with("https://") || serialized.starts_with("http://")).then_some(Self(serialized))
    }

    pub(crate) fn is_https(&self) -> bool {
        self.0.starts_with("https:")
    }

    pub(crate) fn default_port(&self) -> u16 {
        if self.is_https() { 443 } else { 80 }
    }

    pub(crate) fn host_and_port(&self) -> (&str, u16) {
        let authority = self.0.split_once("://").map_or("", |(_, rest)| rest);
        // The last colon of an IPv6 address is followed by a bracket, so it never reads as a port.
        authority
            .rsplit_once(':')
            .and_then(|(host, port)| Some((host, port.parse().ok()?)))
            .unwrap_or((authority, self.default_port()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// http(s), and `blob:` of those.
    Web(WebOrigin),
    /// `about:blank`, with any query or fragment.
    Blank,
    /// A web URL whose document has an opaque origin.
    Sandboxed(WebOrigin),
    /// The browser gave no URL. Safari does so for blank tabs, and for sites that it withholds.
    Unreported,
    /// Any other URL, with its scheme and colon if it parses.
    Other(Option<String>),
}

impl Origin {
    /// `sandboxed` is what the document reports, and applies only to a web URL.
    pub fn parse(url: Option<&str>, sandboxed: bool) -> Self {
        let Some(text) = url.filter(|text| !text.is_empty()) else {
            return Self::Unreported;
        };
        let Some(url) = parse_url(text) else {
            return Self::Other(None);
        };
        match WebOrigin::of(&url) {
            Some(web) if sandboxed => Self::Sandboxed(web),
            Some(web) => Self::Web(web),
            None if is_blank(&url) => Self::Blank,
            None => Self::Other(Some(url.protocol().to_owned())),
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Web(_) => "web",
            Self::Blank => "blank",
            Self::Sandboxed(_) => "sandboxed",
            Self::Unreported => "unreported",
            Self::Other(_) => "other",
        }
    }

    pub fn serialized(&self) -> Option<&str> {
        match self {
            Self::Web(web) | Self::Sandboxed(web) => Some(&web.0),
            Self::Blank | Self::Unreported | Self::Other(_) => None,
        }
    }

    /// Whether a receipt can be issued for it.
    pub fn is_bindable(&self) -> bool {
        !matches!(self, Self::Other(_))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Web(web) => f.write_str(&web.0),
            Self::Blank => f.write_str(BLANK_URL),
            Self::Sandboxed(web) => write!(f, "{} (sandboxed)", web.0),
            Self::Unreported => f.write_str("(no URL reported)"),
            Self::Other(Some(scheme)) => write!(f, "({scheme} URL)"),
            Self::Other(None) => f.write_str(UNPARSEABLE),
        }
    }
}

/// The part of a URL that may be shown or logged: never its credentials, query or fragment.
pub fn safe_url(url: Option<&str>) -> String {
    let Some(text) = url.filter(|text| !text.is_empty()) else {
        return String::new();
    };
    match parse_url(text) {
        Some(url) if matches!(url.protocol(), "http:" | "https:") => url.origin() + url.pathname(),
        Some(url) if is_blank(&url) => BLANK_URL.to_owned(),
        Some(url) => url.protocol().to_owned(),
        None => UNPARSEABLE.to_owned(),
    }
}

fn parse_url(text: &str) -> Option<Url> {
    if text.len() > MAX_URL_BYTES {
        return None;
    }
    Url::parse(text, None).ok()
}

fn is_blank(url: &Url) -> bool {
    url.protocol() == "about:" && url.pathname() == "blank"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_serialization_splits_into_host_and_port() {
        for (url, parts) in [
            ("http://example.com", ("example.com", 80)),
            ("https://example.com:80", ("example.com", 80)),
            ("https://[::1]", ("[::1]", 443)),
            ("http://[::80]:0", ("[::80]", 0)),
            ("blob:https://example.com:8443/id", ("example.com", 8443)),
        ] {
            assert_eq!(WebOrigin::parse(url).unwrap().host_and_port(), parts);
        }
    }

    #[test]
    fn a_url_past_the_limit_is_unparseable() {
        let mut url = String::from("https://example.com/");
        url += &"a".repeat(MAX_URL_BYTES - url.len());
        assert_eq!(Origin::parse(Some(&url), false).kind(), "web");
        url.push('a');
        assert_eq!(Origin::parse(Some(&url), false), Origin::Other(None));
    }
}
