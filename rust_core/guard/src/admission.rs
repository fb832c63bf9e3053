//! The first gate: whether a receipt lets one call into a tab.

use crate::{Access, Claims, Origin, Verdict};

/// A tab as the browser last reported it, and what a call needs there.
pub struct Request<'a> {
    pub tab: u64,
    /// Receipts of any other generation are revoked.
    pub generation: u16,
    pub origin: &'a Origin,
    pub rights: u8,
    /// The minimum access that the policy must grant. `Deny` is for a call that only leaves the site.
    pub access: Access,
}

/// The first check that a call fails, in the order in which they are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Revoked,
    LacksRight,
    Moved,
    UnknownOrigin,
    Unanswered,
    Forbidden,
    Admitted,
}

impl Claims {
    /// `granted` is what the policy gives on the tab's origin, or None while the user has yet to answer.
    pub fn admit(&self, request: &Request, granted: Option<Access>) -> Admission {
        let terms = self.terms();
        if (terms.tab, terms.generation) != (request.tab, request.generation) {
            return Admission::Revoked;
        }
        if request.rights & !terms.rights != 0 {
            return Admission::LacksRight;
        }
        match self.check(request.origin) {
            Verdict::Moved => Admission::Moved,
            Verdict::Unknown => Admission::UnknownOrigin,
            Verdict::Match if granted.unwrap_or(Access::Deny) <= request.access => Admission::Admitted,
            Verdict::Match if granted.is_none() => Admission::Unanswered,
            Verdict::Match => Admission::Forbidden,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Guard, Terms};

    #[test]
    fn each_check_refuses_by_itself() {
        let [site, other] =
            ["https://a.example", "https://b.example"].map(|url| Origin::parse(Some(url), false));
        let guard = Guard::new(&[1; 32], &[]).unwrap();
        let terms = Terms { tab: 7, rights: 1, expiry: None, node: 0, generation: 2 };
        let claims = guard.verify(&guard.mint(terms, &site).unwrap(), || 0).unwrap();
        let read = Request { tab: 7, generation: 2, origin: &site, rights: 1, access: Access::ReadOnly };
        let allowed = Some(Access::Allow);
        for (request, granted, expected) in [
            (Request { ..read }, Some(Access::ReadOnly), Admission::Admitted),
            (Request { tab: 8, ..read }, allowed, Admission::Revoked),
            (Request { generation: 3, ..read }, allowed, Admission::Revoked),
            (Request { rights: 2, ..read }, allowed, Admission::LacksRight),
            (Request { origin: &other, ..read }, allowed, Admission::Moved),
            (Request { origin: &Origin::Unreported, ..read }, allowed, Admission::UnknownOrigin),
            (Request { ..read }, None, Admission::Unanswered),
            (Request { ..read }, Some(Access::Deny), Admission::Forbidden),
            (Request { access: Access::Allow, ..read }, Some(Access::ReadOnly), Admission::Forbidden),
            (Request { access: Access::Deny, ..read }, None, Admission::Admitted),
        ] {
            assert_eq!(claims.admit(&request, granted), expected);
        }
    }
}
