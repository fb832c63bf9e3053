//! The guard's errors. No message contains a receipt, a key or a password.

use crate::key::KEY_BYTES;
use crate::pattern::MAX_PATTERN_BYTES;
use crate::receipt::ALL_RIGHTS;
use crate::rules::MAX_RULES;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("this is not a receipt: pass it whole, exactly as it was issued")]
    Malformed,
    #[error("this receipt was altered, or was issued with a key that is not in use here")]
    NotAuthentic,
    #[error("this receipt has expired")]
    Expired,
    #[error("Cannot issue a receipt for this tab URL")]
    Unbindable,
    #[error("a key must be {KEY_BYTES} bytes long, not {0}")]
    KeyLength(usize),
    #[error("rights must be from 0 to {ALL_RIGHTS}")]
    UnknownRights,
    #[error("a receipt can only be narrowed: ask for no right that it lacks")]
    WiderRights,
    #[error("a receipt can only be narrowed: ask for an expiry no later than its own")]
    LaterExpiry,
    #[error("there are more than {MAX_RULES} site rules: join some with a wildcard, as in *.example.com")]
    TooManyRules,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatternError {
    #[error("the pattern is empty: write a site such as example.com, or * for every site")]
    Empty,
    #[error("the pattern is longer than {MAX_PATTERN_BYTES} bytes: write one site, such as example.com")]
    TooLong,
    #[error("the pattern has a space, comma or semicolon in it: write each site as a pattern of its own")]
    Several,
    #[error("the pattern's scheme is not http:// or https://: write one of them, or none to mean both")]
    Scheme,
    #[error("the pattern has credentials in it: remove the @ and the name and password before it")]
    Credentials,
    #[error("the pattern has a {part}, but a rule covers a whole origin: write {site:?}")]
    BeyondOrigin { part: &'static str, site: String },
    #[error("the pattern is an address range, which is not supported: list each address")]
    AddressRange,
    #[error("the pattern's port is not valid: write a number up to 65535, or * for every port")]
    Port,
    #[error("a wildcard stands alone or before a domain name: write * or *.example.com")]
    Wildcard,
    #[error("the pattern starts with a dot: write \"*{0}\" to cover subdomains")]
    LeadingDot(String),
    #[error("{0:?} is not a host name or an IP address: write one such as example.com, 127.0.0.1 or [::1]")]
    Host(String),
}
