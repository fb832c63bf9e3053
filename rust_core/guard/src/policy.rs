//! Combines a policy's sections and the user's answer into the access that a site gets.

use crate::{Access, Origin, SiteRules};

/// One section of a policy. It asks about the sites that it opens only with the user's consent.
#[derive(Clone, Copy)]
pub struct Section<'a> {
    pub without_consent: &'a SiteRules,
    pub with_consent: &'a SiteRules,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ruling {
    /// The maximum access for the site.
    pub limit: Access,
    /// Whether the user must allow the site first.
    pub asks: bool,
}

impl Ruling {
    /// The strictest section decides.
    pub fn of<'a>(sections: impl IntoIterator<Item = Section<'a>>, origin: &Origin) -> Self {
        let (mut limit, mut asks) = (Access::Allow, false);
        for section in sections {
            let mut access = section.without_consent.decide(origin);
            if access == Access::Deny {
                access = section.with_consent.decide(origin);
                asks = true;
            }
            limit = limit.max(access);
        }
        Self { limit, asks: asks && limit != Access::Deny }
    }

    /// None while the user has yet to answer.
    pub fn with_answer(self, answer: Option<Access>) -> Option<Access> {
        if self.asks { answer.map(|answer| answer.max(self.limit)) } else { Some(self.limit) }
    }
}
