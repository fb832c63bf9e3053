//! A short cut past the URL parser for URLs as browsers report them: with the origin already serialized.

use std::net::Ipv4Addr;

const MAX_HOST_BYTES: usize = 253;

/// The start of `url`, if it is for certain the serialization of its http(s) origin. None decides nothing.
///
/// What follows the authority needs no look, since no path, query or fragment makes such a URL invalid.
pub(crate) fn origin(url: &str) -> Option<&str> {
    let (rest, default_port) = match url.strip_prefix("https://") {
        Some(rest) => (rest, "443"),
        None => (url.strip_prefix("http://")?, "80"),
    };
    let (host, mut rest) = split_while(rest, |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'));
    if let Some(after_colon) = rest.strip_prefix(':') {
        let port;
        (port, rest) = split_while(after_colon, |byte| byte.is_ascii_digit());
        if port == default_port || port.starts_with('0') || port.parse::<u16>().is_err() {
            return None;
        }
    }
    let authority_ends = matches!(rest.bytes().next(), None | Some(b'/' | b'?' | b'#'));
    (authority_ends && is_serialized(host)).then(|| &url[..url.len() - rest.len()])
}

fn split_while(text: &str, is_wanted_ascii: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().take_while(|&byte| is_wanted_ascii(byte)).count())
}

fn is_serialized(host: &str) -> bool {
    let labels = || host.as_bytes().rsplit(|&byte| byte == b'.');
    // A last label that starts with a digit may make the host an IPv4 address, in one of many spellings.
    if labels().next().and_then(<[u8]>::first).is_some_and(u8::is_ascii_lowercase) {
        host.len() <= MAX_HOST_BYTES && !labels().any(|label| label.starts_with(b"xn--"))
    } else {
        host.parse::<Ipv4Addr>().is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_urls_take_the_short_cut() {
        assert_eq!(origin("https://www.example.com/a?b#c"), Some("https://www.example.com"));
        assert_eq!(origin("http://127.0.0.1:3000"), Some("http://127.0.0.1:3000"));
    }

    /// Every sequence of up to four awkward pieces, after each of a few starts.
    #[test]
    fn it_never_disagrees_with_the_parser() {
        let pieces = [
            "", "a", "A", "0", "1", "0x", "256", ".", "-", "xn--", ":", "80", "443", "65536", "/", "\\", "?",
            "#", "@", "%41", "\t", " ", "é",
        ];
        let mut tails = vec![String::new()];
        for _ in 0..4 {
            tails = tails.iter().flat_map(|tail| pieces.map(|piece| format!("{tail}{piece}"))).collect();
        }
        let mut taken = 0;
        for start in ["http://", "https://a", "http://1.2.3"] {
            for url in tails.iter().map(|tail| format!("{start}{tail}")) {
                if let Some(short) = origin(&url) {
                    let parsed = ada_url::Url::parse(&url, None).ok().map(|url| url.origin());
                    assert_eq!(Some(short), parsed.as_deref(), "{url:?}");
                    taken += 1;
                }
            }
        }
        assert!(taken > 50_000, "only {taken} were compared");
    }
}
