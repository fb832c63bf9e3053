//! How the hub and the extension prove the pairing secret to each other without sending it.

use hmac::Mac;
use subtle::ConstantTimeEq;

use crate::key::keyed;

/// What one side's proof covers. The role stops a reflection, the port a relay and the nonces a replay.
pub struct Transcript {
    pub role: String,
    pub port: u16,
    pub extension_nonce: String,
    pub hub_nonce: String,
}

impl Transcript {
    /// Lower-case hex. The extension computes the same with `WebCrypto`.
    pub fn proof(&self, secret: &[u8]) -> String {
        let Self { role, port, extension_nonce, hub_nonce } = self;
        let message = format!("tabwarden-bridge\n{role}\n{port}\n{extension_nonce}\n{hub_nonce}");
        hex::encode(keyed(secret).chain_update(message).finalize().as_bytes())
    }

    pub fn verify(&self, secret: &[u8], proof: &str) -> bool {
        self.proof(secret).as_bytes().ct_eq(proof.as_bytes()).into()
    }
}
