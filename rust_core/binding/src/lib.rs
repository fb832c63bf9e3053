//! `tabwarden._core`: converts arguments and errors, and decides nothing. `_core.pyi` documents it.

#![expect(clippy::needless_pass_by_value, reason = "PyO3 passes arguments by value")]

mod convert;

use std::time::UNIX_EPOCH;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tabwarden_guard::handshake::Transcript;
use tabwarden_guard::{self as guard, ALL_RIGHTS, Pattern, Request, Ruling, Section, Terms};

use convert::{ACCESS, ADMISSION, Integer, Text, VERDICT, exception};

#[pyclass(frozen, eq, hash, module = "tabwarden.core")]
#[derive(PartialEq, Eq, Hash)]
struct Origin(guard::Origin);

#[pymethods]
impl Origin {
    #[staticmethod]
    #[pyo3(signature = (url, *, sandboxed = false))]
    fn parse(url: Option<Text>, sandboxed: bool) -> Self {
        Self(guard::Origin::parse(url.map(|url| url.0).as_deref(), sandboxed))
    }

    #[getter]
    fn kind(&self) -> &'static str {
        self.0.kind()
    }

    #[getter]
    fn serialized(&self) -> Option<&str> {
        self.0.serialized()
    }

    #[getter]
    fn bindable(&self) -> bool {
        self.0.is_bindable()
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<Origin {}>", self.0)
    }
}

#[pyclass(frozen, module = "tabwarden.core")]
struct Claims(guard::Claims);

#[pymethods]
impl Claims {
    #[getter]
    fn tab(&self) -> u64 {
        self.0.terms().tab
    }

    #[getter]
    fn rights(&self) -> u8 {
        self.0.terms().rights
    }

    #[getter]
    fn expiry(&self) -> Option<u32> {
        self.0.terms().expiry
    }

    #[getter]
    fn node(&self) -> u32 {
        self.0.terms().node
    }

    #[getter]
    fn generation(&self) -> u16 {
        self.0.terms().generation
    }

    #[getter]
    fn blank(&self) -> bool {
        self.0.is_blank()
    }

    fn check<'py>(&self, py: Python<'py>, origin: &Origin) -> PyResult<Bound<'py, PyAny>> {
        VERDICT.member(py, self.0.check(&origin.0))
    }
}

#[pyclass(frozen, module = "tabwarden.core")]
struct Guard(guard::Guard);

#[pymethods]
impl Guard {
    #[new]
    #[pyo3(signature = (key, *, previous = Vec::new()), text_signature = "(key, *, previous=())")]
    fn new(key: &[u8], previous: Vec<Bound<'_, PyBytes>>) -> PyResult<Self> {
        let previous: Vec<_> = previous.iter().map(PyBytesMethods::as_bytes).collect();
        guard::Guard::new(key, &previous).map(Self).map_err(exception)
    }

    #[pyo3(
        signature = (tab, origin, *, rights = Integer(Some(ALL_RIGHTS.into())), expiry = None, node = Integer(Some(0)), generation = Integer(Some(0))),
        text_signature = "($self, tab, origin, *, rights=15, expiry=None, node=0, generation=0)"
    )]
    fn mint(
        &self,
        tab: Integer,
        origin: &Origin,
        rights: Integer,
        expiry: Option<Integer>,
        node: Integer,
        generation: Integer,
    ) -> PyResult<String> {
        let terms = Terms {
            tab: tab.within("tab", u64::MAX)?,
            rights: rights.within("rights", ALL_RIGHTS)?,
            expiry: expiry.map(|expiry| expiry.within("expiry", u32::MAX)).transpose()?,
            node: node.within("node", u32::MAX)?,
            generation: generation.within("generation", u16::MAX)?,
        };
        self.0.mint(terms, &origin.0).map_err(exception)
    }

    #[pyo3(signature = (receipt, *, now = None))]
    fn verify(&self, receipt: Text, now: Option<Integer>) -> PyResult<Claims> {
        let now = now.map(|now| now.within("now", u64::MAX)).transpose()?;
        // With a clock set before 1970, whatever can expire has expired.
        let clock = || now.unwrap_or_else(|| UNIX_EPOCH.elapsed().map_or(u64::MAX, |time| time.as_secs()));
        self.0.verify(&receipt.0, clock).map(Claims).map_err(exception)
    }

    fn admit<'py>(
        &self,
        receipt: Text,
        tab: (u64, u16, Bound<'py, Origin>),
        needs: (u8, Bound<'py, PyAny>),
        sections: Sections<'py>,
        answer_for: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let ((tab, generation, origin), (rights, access)) = (tab, needs);
        let request =
            Request { tab, generation, origin: &origin.get().0, rights, access: ACCESS.variant(&access)? };
        let claims = self.verify(receipt, None)?.0;
        ADMISSION.member(origin.py(), claims.admit(&request, granted(&sections, &origin, answer_for)?))
    }

    #[pyo3(signature = (claims, *, rights, expiry, generation = None))]
    fn narrow(
        &self,
        claims: &Claims,
        rights: Integer,
        expiry: Option<Integer>,
        generation: Option<Integer>,
    ) -> PyResult<String> {
        let rights = rights.within("rights", ALL_RIGHTS)?;
        let expiry = expiry.map(|expiry| expiry.within("expiry", u32::MAX)).transpose()?;
        let generation = generation.map(|count| count.within("generation", u16::MAX)).transpose()?;
        self.0.narrow(&claims.0, rights, expiry, generation).map_err(exception)
    }
}

#[pyclass(frozen, module = "tabwarden.core")]
struct SiteRules(guard::SiteRules);

#[pymethods]
impl SiteRules {
    #[new]
    fn new(default: &Bound<'_, PyAny>, rules: Vec<(Bound<'_, PyAny>, Bound<'_, PyAny>)>) -> PyResult<Self> {
        let rules = rules
            .iter()
            .map(|(pattern, access)| Ok((parse_pattern(pattern.extract()?)?, ACCESS.variant(access)?)))
            .collect::<PyResult<_>>()?;
        guard::SiteRules::new(ACCESS.variant(default)?, rules).map(Self).map_err(exception)
    }

    fn decide<'py>(&self, py: Python<'py>, origin: &Origin) -> PyResult<Bound<'py, PyAny>> {
        ACCESS.member(py, self.0.decide(&origin.0))
    }
}

type Sections<'py> = Vec<(Bound<'py, SiteRules>, Bound<'py, SiteRules>)>;

fn ruling(sections: &Sections, origin: &Origin) -> Ruling {
    let sections = sections
        .iter()
        .map(|(without, with)| Section { without_consent: &without.get().0, with_consent: &with.get().0 });
    Ruling::of(sections, &origin.0)
}

fn granted(
    sections: &Sections,
    origin: &Bound<Origin>,
    answer_for: &Bound<PyAny>,
) -> PyResult<Option<guard::Access>> {
    let ruling = ruling(sections, origin.get());
    let answer: Option<Bound<PyAny>> =
        if ruling.asks { answer_for.call1((origin,))?.extract()? } else { None };
    Ok(ruling.with_answer(answer.map(|answer| ACCESS.variant(&answer)).transpose()?))
}

#[pyfunction]
fn policy_access<'py>(
    sections: Sections<'py>,
    origin: &Bound<'py, Origin>,
    answer_for: &Bound<'py, PyAny>,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    granted(&sections, origin, answer_for)?.map(|access| ACCESS.member(origin.py(), access)).transpose()
}

fn parse_pattern(pattern: Text) -> PyResult<Pattern> {
    pattern.0.parse::<Pattern>().map_err(|error| PyValueError::new_err(error.to_string()))
}

#[pyfunction]
fn check_pattern(pattern: Text) -> PyResult<()> {
    parse_pattern(pattern).map(drop)
}

#[pyfunction]
#[pyo3(signature = (url))]
fn safe_url(url: Option<Text>) -> String {
    guard::safe_url(url.map(|url| url.0).as_deref())
}

#[pyfunction]
fn receipt_node(receipt: Text) -> PyResult<u32> {
    guard::receipt_node(&receipt.0).map_err(exception)
}

fn transcript(role: Text, port: Integer, extension_nonce: Text, hub_nonce: Text) -> PyResult<Transcript> {
    Ok(Transcript {
        role: role.0.into(),
        port: port.within("port", u16::MAX)?,
        extension_nonce: extension_nonce.0.into(),
        hub_nonce: hub_nonce.0.into(),
    })
}

#[pyfunction]
fn handshake_proof(
    secret: &[u8],
    role: Text,
    port: Integer,
    extension_nonce: Text,
    hub_nonce: Text,
) -> PyResult<String> {
    Ok(transcript(role, port, extension_nonce, hub_nonce)?.proof(secret))
}

#[pyfunction]
fn handshake_verify(
    secret: &[u8],
    role: Text,
    port: Integer,
    extension_nonce: Text,
    hub_nonce: Text,
    proof: Text,
) -> PyResult<bool> {
    Ok(transcript(role, port, extension_nonce, hub_nonce)?.verify(secret, &proof.0))
}

#[pymodule(name = "_core")]
mod module {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::convert::{ExpiredReceipt, InvalidReceipt, MalformedReceipt};
    #[pymodule_export]
    use super::{
        Claims, Guard, Origin, SiteRules, check_pattern, handshake_proof, handshake_verify, policy_access,
        receipt_node, safe_url,
    };

    #[pymodule_export]
    const MAX_EXPIRY: u32 = u32::MAX;
    #[pymodule_export]
    const MAX_GENERATION: u16 = u16::MAX;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        super::VERDICT.add_to(module)?;
        super::ACCESS.add_to(module)?;
        super::ADMISSION.add_to(module)?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
