//! A receipt key, and the three values that are derived with it.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use subtle::ConstantTimeEq;

use crate::receipt::{KEY_ID_MASK, OriginDigest, Tag};
use crate::{Error, Origin};

pub(crate) const KEY_BYTES: usize = 32;

pub(crate) type HmacSha256 = Hmac<Sha256>;

pub(crate) fn keyed(secret: &[u8]) -> HmacSha256 {
    HmacSha256::new_from_slice(secret).expect("HMAC takes a key of any length")
}

pub(crate) struct Key {
    /// Keyed once and cloned for each use, which halves the hashing. It wipes itself when dropped.
    mac: HmacSha256,
    fingerprint: [u8; 32],
}

impl Key {
    pub(crate) fn new(secret: &[u8]) -> Result<Self, Error> {
        if secret.len() != KEY_BYTES {
            return Err(Error::KeyLength(secret.len()));
        }
        let mac = keyed(secret);
        let fingerprint = derive(&mac, &[b"key-id\0"]);
        Ok(Self { mac, fingerprint })
    }

    /// The key's id, which saves trying most keys. Two keys may share an id.
    pub(crate) fn id(&self) -> u8 {
        self.fingerprint[0] & KEY_ID_MASK
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.fingerprint.ct_eq(&other.fingerprint).into()
    }

    pub(crate) fn tag(&self, body: &[u8]) -> Tag {
        derive(&self.mac, &[b"receipt\0", body])
    }

    /// None unless the origin is web or sandboxed. With the tab under the MAC, two origins that
    /// collide for one tab say nothing about another.
    pub(crate) fn origin_digest(&self, tab: u64, origin: &Origin) -> Option<OriginDigest> {
        let serialized = origin.serialized()?.as_bytes();
        let sandboxed = [u8::from(matches!(origin, Origin::Sandboxed(_)))];
        Some(derive(&self.mac, &[b"origin\0", &tab.to_be_bytes(), &sandboxed, serialized]))
    }
}

fn derive<const BYTES: usize>(mac: &HmacSha256, parts: &[&[u8]]) -> [u8; BYTES] {
    let mut mac = mac.clone();
    for part in parts {
        mac.update(part);
    }
    let output = mac.finalize();
    std::array::from_fn(|index| output.as_bytes()[index])
}
