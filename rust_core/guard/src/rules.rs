//! Picks the policy rule that applies to an origin.

use crate::pattern::Site;
use crate::{Error, Origin, Pattern};

pub(crate) const MAX_RULES: usize = 10_000;

/// Ordered from the most lenient to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Allow,
    ReadOnly,
    Deny,
}

pub struct SiteRules {
    default: Access,
    rules: Vec<(Pattern, Access)>,
}

impl SiteRules {
    pub fn new(default: Access, rules: Vec<(Pattern, Access)>) -> Result<Self, Error> {
        if rules.len() > MAX_RULES {
            return Err(Error::TooManyRules);
        }
        Ok(Self { default, rules })
    }

    pub fn decide(&self, origin: &Origin) -> Access {
        match origin {
            Origin::Web(web) | Origin::Sandboxed(web) => self.decide_site(&Site::of(web)),
            // No page command runs under a blank receipt.
            Origin::Blank | Origin::Unreported => Access::Allow,
            Origin::Other(_) => Access::Deny,
        }
    }

    /// The most specific rule wins, and the stricter on a tie.
    ///
    /// A rule without a port may restrict its host's other ports, and never opens them. So the site is
    /// judged both with and without such rules, and gets the stricter answer.
    fn decide_site(&self, site: &Site) -> Access {
        let (mut with, mut without) = (None, None);
        for (pattern, access) in &self.rules {
            let Some(fit) = pattern.fit(site) else { continue };
            let candidate = Some((fit.specificity, *access));
            with = with.max(candidate);
            if !fit.on_other_port {
                without = without.max(candidate);
            }
        }
        let [with, without] = [with, without].map(|winner| winner.map_or(self.default, |(_, access)| access));
        with.max(without)
    }
}
