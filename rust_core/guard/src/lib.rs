//! Every guard decision that Tabwarden makes: origins, receipts, verdicts, site rules and the bridge's proofs.
//!
//! Nothing here does I/O, reads a clock or draws random numbers, and no input makes it panic.

mod admission;
mod error;
mod guard;
pub mod handshake;
mod key;
mod origin;
mod pattern;
mod policy;
mod receipt;
mod rules;

pub use admission::{Admission, Request};
pub use error::{Error, PatternError};
pub use guard::{Claims, Guard, Verdict};
pub use origin::{Origin, WebOrigin, safe_url};
pub use pattern::Pattern;
pub use policy::{Ruling, Section};
pub use receipt::{ALL_RIGHTS, Terms, receipt_node};
pub use rules::{Access, SiteRules};
