//! Minting, verifying and narrowing receipts, and the verdict on where a tab is now.

use std::sync::Arc;

use subtle::ConstantTimeEq;

use crate::key::Key;
use crate::receipt::{ALL_RIGHTS, Body, OriginDigest, Terms, Unverified};
use crate::{Error, Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Match,
    Moved,
    /// The receipt names a site, and the browser does not say where the tab is.
    Unknown,
}

/// The claims of an authentic receipt. Only [`Guard::verify`] creates one.
pub struct Claims {
    terms: Terms,
    origin: Option<OriginDigest>,
    key: Arc<Key>,
}

impl Claims {
    pub fn terms(&self) -> Terms {
        self.terms
    }

    /// Whether it was issued for a blank or unreported tab.
    pub fn is_blank(&self) -> bool {
        self.origin.is_none()
    }

    pub fn check(&self, shown: &Origin) -> Verdict {
        match (self.origin, shown) {
            (None, Origin::Blank | Origin::Unreported) => Verdict::Match,
            (None, _) => Verdict::Moved,
            (Some(_), Origin::Unreported) => Verdict::Unknown,
            (Some(issued), _) => match self.key.origin_digest(self.terms.tab, shown) {
                Some(digest) if digest.ct_eq(&issued).into() => Verdict::Match,
                _ => Verdict::Moved,
            },
        }
    }
}

pub struct Guard {
    current: Arc<Key>,
    previous: Vec<Arc<Key>>,
}

impl Guard {
    /// Mints with `key`, and verifies with it or any of `previous`.
    pub fn new(key: &[u8], previous: &[&[u8]]) -> Result<Self, Error> {
        let load = |secret: &[u8]| Key::new(secret).map(Arc::new);
        Ok(Self {
            current: load(key)?,
            previous: previous.iter().copied().map(load).collect::<Result<_, _>>()?,
        })
    }

    pub fn mint(&self, terms: Terms, origin: &Origin) -> Result<String, Error> {
        if !origin.is_bindable() {
            return Err(Error::Unbindable);
        }
        sign(&self.current, terms, self.current.origin_digest(terms.tab, origin))
    }

    /// `now` gives Unix seconds. It is called only for an authentic receipt that can expire.
    pub fn verify(&self, receipt: &str, now: impl FnOnce() -> u64) -> Result<Claims, Error> {
        let unverified = Unverified::decode(receipt)?;
        let Body { key_id, terms, origin } = unverified.body;
        let key = self
            .keys()
            .filter(|key| key.id() == key_id)
            .find(|key| key.tag(unverified.signed_bytes()).ct_eq(&unverified.tag).into())
            .ok_or(Error::NotAuthentic)?;
        if terms.expiry.is_some_and(|expiry| now() >= u64::from(expiry)) {
            return Err(Error::Expired);
        }
        Ok(Claims { terms, origin, key: Arc::clone(key) })
    }

    /// A receipt for the same tab, node and origin that allows no more than `claims` does.
    ///
    /// It is signed with the key of `claims`, to which the origin's digest is tied, so retiring a key
    /// also ends all that was narrowed from its receipts.
    pub fn narrow(
        &self,
        claims: &Claims,
        rights: u8,
        expiry: Option<u32>,
        generation: Option<u16>,
    ) -> Result<String, Error> {
        let held = claims.terms;
        if !self.keys().any(|key| key.is_same(&claims.key)) {
            return Err(Error::NotAuthentic);
        }
        if rights & !held.rights != 0 {
            return Err(Error::WiderRights);
        }
        if held.expiry.is_some_and(|limit| expiry.is_none_or(|asked| asked > limit)) {
            return Err(Error::LaterExpiry);
        }
        let generation = generation.unwrap_or(held.generation);
        sign(&claims.key, Terms { rights, expiry, generation, ..held }, claims.origin)
    }

    fn keys(&self) -> impl Iterator<Item = &Arc<Key>> {
        std::iter::once(&self.current).chain(&self.previous)
    }
}

fn sign(key: &Key, terms: Terms, origin: Option<OriginDigest>) -> Result<String, Error> {
    if terms.rights > ALL_RIGHTS {
        return Err(Error::UnknownRights);
    }
    Ok(Body { key_id: key.id(), terms, origin }.spell(|bytes| key.tag(bytes)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TERMS: Terms = Terms { tab: 7, rights: ALL_RIGHTS, expiry: None, node: 0, generation: 0 };

    fn guard() -> Guard {
        Guard::new(&[1; 32], &[]).unwrap()
    }

    #[test]
    fn keys_that_share_an_id_are_all_tried() {
        // There are more keys than key ids, so some ids collide.
        let secrets: Vec<_> = (0..40).map(|byte| [byte; 32]).collect();
        let previous: Vec<_> = secrets.iter().map(<[u8; 32]>::as_slice).collect();
        let all = Guard::new(&[0xff; 32], &previous).unwrap();
        for secret in previous {
            let receipt = Guard::new(secret, &[]).unwrap().mint(TERMS, &Origin::Blank).unwrap();
            assert_eq!(all.verify(&receipt, || 0).unwrap().terms(), TERMS);
        }
    }

    #[test]
    fn the_clock_is_not_read_for_a_receipt_without_expiry() {
        let receipt = guard().mint(TERMS, &Origin::Blank).unwrap();
        assert!(guard().verify(&receipt, || panic!("the clock was read")).is_ok());
    }

    #[test]
    fn rights_cannot_spill_into_the_version() {
        let terms = Terms { rights: 0x2f, ..TERMS };
        assert_eq!(guard().mint(terms, &Origin::Blank), Err(Error::UnknownRights));
    }

    #[test]
    fn an_origin_has_another_digest_in_each_tab() {
        let site = Origin::parse(Some("https://example.com"), false);
        let key = guard().current;
        assert_ne!(key.origin_digest(1, &site), key.origin_digest(2, &site));
    }
}
