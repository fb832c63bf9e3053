//! The decoder never panics, returns what was minted, and accepts nothing else.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use tabwarden_guard::{ALL_RIGHTS, Error, Guard, Origin, Terms, Verdict, receipt_node};

static GUARD: LazyLock<Guard> = LazyLock::new(|| Guard::new(&[1; 32], &[&[2; 32]]).unwrap());
static SITE: LazyLock<Origin> = LazyLock::new(|| Origin::parse(Some("https://example.com"), false));

fuzz_target!(|data: &[u8]| {
    assert_minted_or_refused(&String::from_utf8_lossy(data));
    mint_and_damage(data);
});

/// The fuzzer copies strings out of comparisons, so it can discover real receipts.
fn assert_minted_or_refused(text: &str) {
    match GUARD.verify(text, || 0) {
        Ok(claims) => {
            let origin = if claims.is_blank() { &Origin::Blank } else { &*SITE };
            assert_eq!(GUARD.mint(claims.terms(), origin).unwrap(), text);
        }
        Err(error) if receipt_node(text).is_ok() => assert_eq!(error, Error::NotAuthentic),
        Err(error) => assert_eq!(error, Error::Malformed),
    }
}

/// Reads the input as a receipt's terms, a range of that receipt, and the text that replaces that range.
fn mint_and_damage(data: &[u8]) -> Option<()> {
    let (&[options, start, length], data) = data.split_first_chunk()?;
    let (&tab, data) = data.split_first_chunk()?;
    let (&expiry, data) = data.split_first_chunk()?;
    let (&node, data) = data.split_first_chunk()?;
    let (&generation, replacement) = data.split_first_chunk()?;
    let terms = Terms {
        tab: u64::from_be_bytes(tab),
        rights: options & ALL_RIGHTS,
        expiry: Some(u32::from_be_bytes(expiry)).filter(|&expiry| expiry > 0),
        node: u32::from_be_bytes(node),
        generation: u16::from_be_bytes(generation),
    };
    let origin = if options & 0x80 == 0 { &*SITE } else { &Origin::Blank };

    let receipt = GUARD.mint(terms, origin).unwrap();
    let claims = GUARD.verify(&receipt, || 0).unwrap();
    assert_eq!((claims.terms(), claims.check(origin)), (terms, Verdict::Match));

    let start = usize::from(start).min(receipt.len());
    let end = (start + usize::from(length)).min(receipt.len());
    let mut damaged = receipt.clone();
    damaged.replace_range(start..end, &String::from_utf8_lossy(replacement));
    assert_minted_or_refused(&damaged);
    if let Ok(claims) = GUARD.verify(&damaged, || 0) {
        let tag_end = |text: &str| text[text.len() - 16..].to_owned();
        assert!(
            claims.terms() == terms || tag_end(&damaged) != tag_end(&receipt),
            "one tag for different terms"
        );
    }
    Some(())
}
