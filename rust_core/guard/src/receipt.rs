//! A receipt's bytes and their canonical encoding, as in docs/receipt-format.md. Nothing here verifies a receipt.

use std::num::NonZero;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::Error;

/// Read, act, rotate and close, a bit each.
pub const ALL_RIGHTS: u8 = 0x0f;

const VERSION: u8 = 1;
const HAS_ORIGIN: u8 = 0x80;
const HAS_EXPIRY: u8 = 0x40;
const HAS_NODE: u8 = 0x20;
const HAS_GENERATION: u8 = 0x10;
pub(crate) const KEY_ID_MASK: u8 = 0x0f;

const MAX_CHARACTERS: usize = 56;
const MAX_BYTES: usize = MAX_CHARACTERS / 4 * 3;

pub(crate) type OriginDigest = [u8; 6];
pub(crate) type Tag = [u8; 16];

/// What a receipt allows, apart from its origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Terms {
    pub tab: u64,
    pub rights: u8,
    /// The first Unix second at which the receipt is refused.
    pub expiry: Option<u32>,
    pub node: u32,
    pub generation: u16,
}

/// The fields that the MAC covers.
pub(crate) struct Body {
    pub key_id: u8,
    pub terms: Terms,
    /// None for a blank tab.
    pub origin: Option<OriginDigest>,
}

impl Body {
    pub(crate) fn spell(&self, sign: impl FnOnce(&[u8]) -> Tag) -> String {
        let terms = self.terms;
        let mut bytes = Vec::with_capacity(MAX_BYTES);
        bytes.extend([VERSION << 4 | terms.rights, self.key_id]);
        bytes.extend(terms.tab.to_be_bytes());
        append(&mut bytes, HAS_ORIGIN, self.origin);
        append(&mut bytes, HAS_EXPIRY, terms.expiry.map(u32::to_be_bytes));
        append(&mut bytes, HAS_NODE, NonZero::new(terms.node).map(|node| node.get().to_be_bytes()));
        append(
            &mut bytes,
            HAS_GENERATION,
            NonZero::new(terms.generation).map(|count| count.get().to_be_bytes()),
        );
        let tag = sign(&bytes);
        bytes.extend(tag);
        URL_SAFE_NO_PAD.encode(bytes)
    }
}

fn append<const BYTES: usize>(bytes: &mut Vec<u8>, flag: u8, field: Option<[u8; BYTES]>) {
    if let Some(field) = field {
        bytes[1] |= flag;
        bytes.extend(field);
    }
}

/// A well-formed receipt that is not verified, so anyone could have written it.
pub(crate) struct Unverified {
    pub body: Body,
    pub tag: Tag,
    bytes: [u8; MAX_BYTES],
    signed_length: usize,
}

impl Unverified {
    pub(crate) fn decode(receipt: &str) -> Result<Self, Error> {
        if receipt.len() > MAX_CHARACTERS {
            return Err(Error::Malformed);
        }
        let mut bytes = [0; MAX_BYTES];
        // This engine rejects padding and stray trailing bits, which would allow a second encoding.
        let length = URL_SAFE_NO_PAD.decode_slice(receipt, &mut bytes).map_err(|_| Error::Malformed)?;
        let (signed, &tag) = bytes[..length].split_last_chunk().ok_or(Error::Malformed)?;
        let body = Reader(signed).body().ok_or(Error::Malformed)?;
        Ok(Self { body, tag, signed_length: signed.len(), bytes })
    }

    pub(crate) fn signed_bytes(&self) -> &[u8] {
        &self.bytes[..self.signed_length]
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take<const BYTES: usize>(&mut self) -> Option<[u8; BYTES]> {
        let (&field, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(field)
    }

    fn body(mut self) -> Option<Body> {
        let [first, flags] = self.take()?;
        if first >> 4 != VERSION {
            return None;
        }
        let tab = u64::from_be_bytes(self.take()?);
        let mut terms = Terms { tab, rights: first & ALL_RIGHTS, expiry: None, node: 0, generation: 0 };
        let mut origin = None;
        if flags & HAS_ORIGIN != 0 {
            origin = Some(self.take()?);
        }
        if flags & HAS_EXPIRY != 0 {
            terms.expiry = Some(u32::from_be_bytes(self.take()?));
        }
        // Zero is encoded by leaving the field out.
        if flags & HAS_NODE != 0 {
            terms.node = NonZero::new(u32::from_be_bytes(self.take()?))?.get();
        }
        if flags & HAS_GENERATION != 0 {
            terms.generation = NonZero::new(u16::from_be_bytes(self.take()?))?.get();
        }
        self.0.is_empty().then_some(Body { key_id: flags & KEY_ID_MASK, terms, origin })
    }
}

/// The node that a receipt names, unverified: enough for a gateway to route by, and for nothing else.
pub fn receipt_node(receipt: &str) -> Result<u32, Error> {
    Ok(Unverified::decode(receipt)?.body.terms.node)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tries every header with every body length. Whatever decodes must encode back to the same text.
    #[test]
    fn a_body_has_one_spelling() {
        let mut decoded = 0;
        for header in 0..=u16::MAX {
            // Rights and key ids don't change the layout.
            if header & 0x0f0f != 0x0503 {
                continue;
            }
            for (filler, length) in [0, 0xa5].into_iter().flat_map(|filler| (0..48).map(move |n| (filler, n)))
            {
                let text =
                    URL_SAFE_NO_PAD.encode([header.to_be_bytes().to_vec(), vec![filler; length]].concat());
                if let Ok(unverified) = Unverified::decode(&text) {
                    assert_eq!(unverified.body.spell(|_| unverified.tag), text);
                    decoded += 1;
                }
            }
        }
        // Sixteen layouts, of which the four without a node or a generation may be all zeros.
        assert_eq!(decoded, 16 + 4);
    }
}
